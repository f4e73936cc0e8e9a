"""What the sync and async clients share: one server, its fallback and its spool."""

import json
import logging
import threading
from concurrent.futures import Future
from pathlib import Path

import msgspec

from m2client.api import Api
from m2client.disk import folder_for
from m2client.errors import M2Error
from m2client.fallback import Fallback
from m2client.guidance import Guidance, Query
from m2client.sender import Sender
from m2client.spool import Spool

logger = logging.getLogger("m2client")


class Connection:
    def __init__(self, api: Api, root: Path | str | None, max_age: float, max_spool_bytes: int) -> None:
        self.api = api
        self.folder = folder_for(api, root)
        self.fallback = Fallback(self.folder / "answers", api.derived_secret("answers"), max_age)
        self.spool = Spool(api, self.folder / "spool", max_spool_bytes)
        self.sender = Sender(self.spool)

    def ask(self, query: Query, timeout: float) -> Future[Guidance]:
        """Ask in a thread: a socket's time-out covers neither a name look-up nor an answer that trickles in."""
        answer: Future[Guidance] = Future()
        answer.set_running_or_notify_cancel()

        def work() -> None:
            try:
                answer.set_result(self._ask(query, timeout))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=work, name="m2client-query", daemon=True).start()
        return answer

    def _ask(self, query: Query, timeout: float) -> Guidance:
        answer = self.api.call(
            "POST",
            "/api/v1/insights/query",
            content=json.dumps(msgspec.to_builtins(query, enc_hook=str)),
            headers={"Content-Type": "application/json"},
            timeout=timeout,
        )
        try:
            guidance = msgspec.convert(answer, Guidance)
        except msgspec.ValidationError as error:
            raise M2Error(f"The server's answer cannot be read: {error}") from None
        try:
            self.fallback.remember(query, guidance)
        except OSError as error:
            logger.warning("This answer could not be kept for an outage: %s", error)
        return guidance
