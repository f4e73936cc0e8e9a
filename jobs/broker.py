"""The embedded profile's broker."""

from queue import Empty
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except ValueError:
            # kombu can pick a file up before it is written, which would stop the worker. The next wake-up replaces it.
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
