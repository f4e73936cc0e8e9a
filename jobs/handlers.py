"""What kinds of work there are. Each app registers its own in its `tasks` module."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import timedelta

from jobs.models import Job


@dataclass(frozen=True)
class Progress:
    done: int = 0
    # 0 when it is not known.
    total: int = 0
    note: str = ""


# A handler yields between batches, outside any transaction: the worker then records its progress and gives other
# projects a turn. It may be started again after a crash, so it must resume or be safe to repeat.
Work = Generator[Progress, None, None]
Handler = Callable[[Job], Work]
Chore = Callable[[], object]

HANDLERS: dict[str, Handler] = {}
CHORES: dict[Chore, timedelta] = {}


class JobFailed(Exception):
    """Another attempt would not help. The message is shown to people."""


class RetryLater(Exception):
    """Wait, without using up an attempt."""

    def __init__(self, reason: str, *, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds


def handler(kind: str) -> Callable[[Handler], Handler]:
    def register(function: Handler) -> Handler:
        HANDLERS[kind] = function
        return function

    return register


def chore(*, every: timedelta) -> Callable[[Chore], Chore]:
    """Brief housekeeping that each worker process runs about this often. Long work belongs in a job."""

    def register(function: Chore) -> Chore:
        CHORES[function] = every
        return function

    return register
