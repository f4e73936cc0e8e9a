"""What differs between two revisions, as text for a word diff."""

from typing import Any, NamedTuple

from insights.models import Revision
from insights.rules.conditions import describe_condition
from insights.rules.wording import Wording

LABELS = {"trigger": "When", "conflicts": "Conflicts with"}


class Change(NamedTuple):
    label: str
    before: str
    after: str


def changes_between(old: Revision, new: Revision) -> list[Change]:
    return [
        Change(LABELS.get(name, name.capitalize()), *_texts(name, getattr(old, name), getattr(new, name)))
        for name in Wording.model_fields
        if getattr(old, name) != getattr(new, name)
    ]


def _texts(name: str, before: Any, after: Any) -> tuple[str, str]:
    if name == "condition":
        return describe_condition(before) or "every caller", describe_condition(after) or "every caller"
    if name == "always":
        return ("yes", "no") if before else ("no", "yes")
    if isinstance(before, list):
        return _lines(before, after), _lines(after, before)
    return str(before if before is not None else ""), str(after if after is not None else "")


def _lines(items: list[Any], others: list[Any]) -> str:
    """The items that the other list lacks. A rule test stands for its task."""
    return "\n".join(item["task"] if isinstance(item, dict) else item for item in items if item not in others)
