"""The server as commands see it."""

from m2client.api import Api


def connect() -> Api:
    return Api()
