"""Outcomes and logs waiting on disk for the server. Whatever is put here is redacted first."""

import json
import logging
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from m2client.api import Api
from m2client.chain.messages import plain
from m2client.disk import remove_oldest, write_whole
from m2client.errors import M2Error
from m2client.redaction import Redactor

MAX_SPOOL_BYTES = 200 * 2**20
MAX_SPOOL_FILES = 5000
MAX_BATCH_BYTES = 8 * 2**20
MAX_BATCH_FILES = 200
# Sending these again could only get the same refusal.
FINAL_REFUSALS = (400, 403, 409, 413, 422)

logger = logging.getLogger("m2client")


class Spool:
    def __init__(self, api: Api, folder: Path, max_bytes: int = MAX_SPOOL_BYTES) -> None:
        self._api = api
        self._folder = folder
        self._max_bytes = max_bytes
        self._redactor = Redactor(api.derived_secret("placeholders"))

    def put_outcome(self, retrieval_id: str, outcome: str) -> None:
        self._put(json.dumps({"retrieval_id": retrieval_id, "outcome": outcome}), ".outcome")

    def put_log(self, records: list[Any]) -> None:
        # Objects become text before redaction, or a secret could pass inside one.
        redacted = self._redactor.value(msgspec.to_builtins(plain(records), enc_hook=str, str_keys=True))
        self._put("".join(json.dumps(record) + "\n" for record in redacted), ".jsonl")

    def _put(self, content: str, suffix: str) -> None:
        if len(content) > self._max_bytes:
            raise M2Error(f"This run takes {len(content):,} bytes, and the spool holds {self._max_bytes:,}.")
        write_whole(self._folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}{suffix}", content.encode(), durable=True)
        if lost := remove_oldest(self._folder, max_files=MAX_SPOOL_FILES, max_bytes=self._max_bytes):
            logger.warning("The spool is full, so its %d oldest entries were dropped.", lost)

    def is_empty(self) -> bool:
        return not any(self._folder.glob("*.outcome")) and not any(self._folder.glob("*.jsonl"))

    def deliver(self) -> None:
        """Send what is waiting. An entry goes only once the server has it; the server ignores a repeat."""
        from filelock import FileLock

        with FileLock(self._folder.with_suffix(".lock")):
            for path, content in self._waiting(".outcome"):
                headers = {"Content-Type": "application/json"}
                # 404: the retrieval is older than the server keeps them.
                self._send([path], "/api/v1/feedback", (*FINAL_REFUSALS, 404), content=content, headers=headers)
            for batch in self._batches():
                self._send_logs(batch)

    def _send_logs(self, batch: dict[Path, bytes]) -> None:
        files = [("file", (path.name, content)) for path, content in batch.items()]
        try:
            self._send(list(batch), "/api/v1/uploads", FINAL_REFUSALS if len(batch) == 1 else (403,), files=files)
        except M2Error as error:
            if error.status not in FINAL_REFUSALS:
                raise
            # One log, or a proxy's size limit, must not cost the others.
            for path, content in batch.items():
                self._send_logs({path: content})

    def _send(self, paths: list[Path], address: str, final: tuple[int, ...], **body: Any) -> None:
        try:
            response = self._api.request("POST", address, **body)
        except M2Error as error:
            if error.status not in final:
                raise
            logger.warning("The server refused %d entries for %s, which were dropped: %s", len(paths), address, error)
        else:
            if "html" in response.headers.get("Content-Type", "") and response.content:
                raise M2Error("A web page answered in the server's place.")
        for path in paths:
            path.unlink(missing_ok=True)

    def _batches(self) -> Iterator[dict[Path, bytes]]:
        batch: dict[Path, bytes] = {}
        for path, content in self._waiting(".jsonl"):
            batch[path] = content
            if len(batch) >= MAX_BATCH_FILES or sum(map(len, batch.values())) >= MAX_BATCH_BYTES:
                yield batch
                batch = {}
        if batch:
            yield batch

    def _waiting(self, suffix: str) -> Iterator[tuple[Path, bytes]]:
        for path in sorted(self._folder.glob(f"*{suffix}")):
            try:
                yield path, path.read_bytes()
            except FileNotFoundError:
                continue
