"""The product's settings, in a process that logs each host that Python code looks up or connects to."""

import sys

from m2site.settings import *  # noqa: F403


def watch(event, arguments):
    if event == "socket.getaddrinfo":
        sys.stderr.write(f"reaches {arguments[0]}\n")
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        sys.stderr.write(f"reaches {arguments[1][0]}\n")


sys.addaudithook(watch)
