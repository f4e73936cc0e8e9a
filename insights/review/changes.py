"""An insight's history: who did what, and how its revisions differ."""

from typing import Any, NamedTuple

from django.db.models import QuerySet

from insights.models import Insight, Revision
from insights.rules.conditions import describe_condition
from insights.rules.wording import Wording
from teams.models import AuditEntry, Project

LABELS = {"trigger": "When", "conflicts": "Conflicts with"}


class Change(NamedTuple):
    label: str
    before: str
    after: str


def audit_trail(project: Project, insight: Insight) -> QuerySet[AuditEntry]:
    # Ordered by time first, or SQLite would walk the project's whole log by its index on the id.
    return project.audit.filter(subject=insight.slug, action__startswith="insight.").order_by("-created_at", "-pk")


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
