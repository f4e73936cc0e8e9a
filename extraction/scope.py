"""Whom a candidate is for, judged by where its evidence comes from."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from extraction.analysis.pages import host_of
from insights.models import Insight
from insights.rules.conditions import Facts, condition_keys, matches
from insights.rules.wording import Wording

# Narrowest first.
KEYS = ("repo", "site", "domain")
PLACES_OF_A_GENERAL_RULE = 3
MAX_NAME_CHARS = 200
MAX_COPIES = 50
# A site that was seen on this many ports gets another whenever it starts.
PORTS_OF_A_MOVING_SITE = 3

# A run's repository, site and domain, each empty if the run does not say.
Place = tuple[str, ...]


def place_of(context: Mapping[str, Any]) -> Place:
    return tuple(_name(context.get(key)) for key in KEYS)


def places_of_evidence(insight: Insight) -> set[Place]:
    rows = insight.evidence.order_by().values_list(*(f"trajectory__context__{key}" for key in KEYS)).distinct()
    return {tuple(map(_name, row)) for row in rows}


def scoped(wording: Wording, places: Iterable[Place]) -> Wording:
    condition: dict[str, Any] = {}
    general = wording.general
    for key, names in zip(KEYS, map(set, zip(*places, strict=True)), strict=False):
        distinct = {host_of(name) if key == "site" else name for name in names}
        general = general or len(distinct - {""}) >= PLACES_OF_A_GENERAL_RULE
        if len(distinct) == 1 and "" not in distinct and not condition:
            condition = only_at(key, names)
    return wording.model_copy(update={"condition": condition, "general": general})


def only_at(key: str, names: Iterable[str]) -> dict[str, Any]:
    """A scope shuts out callers who say that they are elsewhere, and not those who do not say."""
    return {"any": [{key: {"exists": False}}, {key: _test(key, sorted(names))}]}


def is_scope(condition: Mapping[str, Any]) -> bool:
    return bool(condition) and condition_keys(condition) <= set(KEYS)


def is_seen_outside_its_scope(insight: Insight) -> bool:
    condition = insight.latest.condition
    if not is_scope(condition):
        return False
    contexts = (dict(zip(KEYS, place, strict=True)) for place in places_of_evidence(insight))
    return not all(matches(condition, Facts("", context)) for context in contexts)


def _test(key: str, names: list[str]) -> object:
    if key == "site" and len(names) == 1 and ":" not in names[0]:
        # Readers leave out "www.", and agents may send it.
        return [names[0], f"www.{names[0]}"]
    if len(names) >= PORTS_OF_A_MOVING_SITE and re.fullmatch(r"\w[\w.-]*", host_of(names[0])):
        return {"domain": host_of(names[0])}
    return names[0] if len(names) == 1 else names[:MAX_COPIES]


def _name(value: object) -> str:
    is_name = isinstance(value, str | int) and len(str(value)) <= MAX_NAME_CHARS
    return str(value).strip().lower().removeprefix("www.") if is_name else ""
