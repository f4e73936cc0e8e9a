"""Suspends real processes, so that connections are accepted and never answered. Linux only."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.installation import wait_until


def of_threads(pid, name):
    """A file of /proc for each thread that still exists."""
    found = []
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):
            found.append((thread / name).read_text())
    return found


def children(pid):
    return [int(each) for listed in of_threads(pid, "children") for each in listed.split()]


def suspend(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
    # `kill` returns at once, and on a busy machine the threads work on until one of them takes the signal.
    wait_until(lambda: all(stat.rpartition(")")[2].split()[0] in "TZ" for stat in of_threads(pid, "stat")))


@contextmanager
def frozen(pid):
    """The process and all that it started."""
    family = [pid]
    try:
        for member in family:
            suspend(member)
            family += children(member)
        yield
    finally:
        for member in reversed(family):
            with suppress(ProcessLookupError):
                os.kill(member, signal.SIGCONT)
