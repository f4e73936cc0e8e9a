"""A query and its answer."""

from datetime import date
from typing import Any

import msgspec


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    task: str
    context: dict[str, Any] | None = None
    k: int | None = None
    max_tokens: int | None = None
    channel: str | None = None
    release: int | None = None
    caller: str | None = None


class Insight(msgspec.Struct, frozen=True):
    id: str
    revision: int
    rule: str
    trigger: str = ""
    category: str = ""
    score: float | None = None
    always: bool = False
    expires: date | None = None


class Guidance(msgspec.Struct, frozen=True):
    """`prompt` is the block for the system prompt, or "". A `stale` answer may lack the latest decisions."""

    insights: list[Insight]
    prompt: str
    retrieval_id: str | None = None
    release: int | None = None
    stale: bool = False
