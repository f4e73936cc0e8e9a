"""A keep-alive HTTP client that costs almost nothing, since it shares the cores with the server that it measures."""

import re
import socket
from typing import Any

import msgspec

from benchmarks.speed.workload import CONTEXT

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class QueryConnection:
    def __init__(self, port: int, key: str) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._head = (
            f"POST /api/v1/insights/query HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        ).encode()

    def __call__(self, task: str) -> list[Any]:
        body = msgspec.json.encode({"task": task, "context": CONTEXT})
        self._socket.sendall(self._head % len(body) + body)
        head, _, answer = self._socket.recv(65536).partition(b"\r\n\r\n")
        length = LENGTH.search(head)
        if not (head.startswith(b"HTTP/1.1 200") and length):
            raise RuntimeError(f"The query failed: {head!r} {answer!r}")
        while len(answer) < int(length[1]):
            answer += self._socket.recv(65536)
        return msgspec.json.decode(answer)["insights"]
