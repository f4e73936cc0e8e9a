"""What both protocols share. The two libraries have the same classes for clients and errors."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel

from insights.extraction.model.config import ModelConfig
from insights.extraction.model.protocols.failures import TryLater, Unusable, failure_of_status

CONNECT_SECONDS = 10
MAX_DETAIL_CHARS = 250
# Given no key, a library would send whichever it finds in the environment, though that is for another server.
NO_KEY = "none"
LOOPBACK = ("localhost", "127.0.0.1", "::1")

_ABOUT_THE_SCHEMA = re.compile(r"response_format|output_config|output format|schema|structured|grammar", re.I)


@dataclass(frozen=True)
class Prompt:
    system: str
    # The user's and the model's turns, beginning with the user's.
    turns: tuple[str, ...]
    schema: dict[str, Any]

    @property
    def messages(self) -> list[Any]:
        return [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(self.turns)]


class Reply(BaseModel):
    text: str
    refused: bool = False
    cut_off: bool = False
    # Not every server reports it.
    tokens: int | None = None


class Connection(ABC):
    library: ModuleType
    client: Any

    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self.sends_schema = True

    def client_options(self) -> dict[str, Any]:
        # Logs for a model on this machine must not take the way through a proxy.
        use_proxy = urlsplit(self.config.url).hostname not in LOOPBACK
        return {
            "base_url": self.config.url,
            "api_key": self.config.api_key or NO_KEY,
            "timeout": self.library.Timeout(self.config.timeout_seconds, connect=CONNECT_SECONDS),
            # The job waits and tries again, so that a worker never sleeps.
            "max_retries": 0,
            "http_client": self.library.DefaultHttpxClient(follow_redirects=False, trust_env=use_proxy),
        }

    @abstractmethod
    def send(self, prompt: Prompt) -> Reply: ...

    def adapt(self, complaint: str) -> bool:
        """Leave out an option that the server refuses. False if the complaint is about something else."""
        if self.sends_schema and _ABOUT_THE_SCHEMA.search(complaint):
            self.sends_schema = False
            return True
        return False

    def ask(self, prompt: Prompt) -> Reply:
        host = self.config.host
        try:
            return self.send(prompt)
        except self.library.APIStatusError as error:
            if error.status_code in (400, 422) and self.adapt(str(error.body)):
                return self.ask(prompt)
            raise failure_of_status(error.status_code, error.response.headers, self._detail(error.body)) from None
        except self.library.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if cause.startswith("Connect"):
                raise TryLater(f"Cannot connect to {host}. Is the model's server running at M2_MODEL_URL?") from None
            if isinstance(error, self.library.APITimeoutError):
                reason = f"{host} gave no answer within M2_MODEL_TIMEOUT_SECONDS ({self.config.timeout_seconds})."
            else:
                reason = f"The connection to {host} broke ({cause})."
            raise TryLater(reason, maybe_billed=True) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            # The libraries do not validate a 200 answer: a web page or another protocol's JSON ends up here.
            raise Unusable(
                f"{host} does not answer in the {self.config.protocol} protocol. "
                "Check M2_MODEL_URL and M2_MODEL_PROTOCOL."
            ) from None

    def close(self) -> None:
        self.client.close()

    def _detail(self, body: Any) -> str:
        error = body.get("error", body) if isinstance(body, dict) else body
        if isinstance(error, dict) and "message" in error:
            code = error.get("code")
            error = f"{code}: {error['message']}" if isinstance(code, str) else error["message"]
        detail = " ".join(str(error or "").split())
        return (detail.replace(self.config.api_key, "[key]") if self.config.api_key else detail)[:MAX_DETAIL_CHARS]
