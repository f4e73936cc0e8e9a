from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Actor:
    """Who did something, as the audit log names them. A name outlives its account or key."""

    kind: Literal["user", "key", "system"]
    name: str


COMMAND_LINE = Actor("system", "command line")
WORKER = Actor("system", "worker")
