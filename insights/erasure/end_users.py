"""Erasing one end user, who is known by a value in the context, such as `user_id`."""

import secrets
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from more_itertools import chunked

from insights.actions.forgetting import delete_trajectories
from insights.actions.publishing import locked_bank, publish, set_withdrawn
from insights.embedding.store import embed_revisions
from insights.models import Evidence, Insight, Origin, Publication, Revision, Status
from insights.rules.conditions import ContextError, Facts, same_value
from teams.actor import Actor
from teams.audit import audit
from teams.database import drop_deleted_pages
from teams.models import Project

ERASED = "[erased]"
ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class EndUser:
    key: str
    # As agents send it, and as it is stored after redaction.
    spellings: frozenset[str]

    def is_named(self, key: str, value: Any) -> bool:
        """Values compare as in conditions, so another user whose id differs only in letter case is left alone."""
        is_key = key.casefold() == self.key.casefold()
        return is_key and value is not None and any(same_value(key, value, each) for each in self.spellings)

    def is_in(self, context: dict[str, Any]) -> bool:
        try:
            sent = Facts("", context).values
        except ContextError:
            sent = {key: [value] for key, value in context.items()}
        return any(self.is_named(key, value) for key, values in sent.items() for value in values)

    def is_whole_audience(self, condition: dict[str, Any]) -> bool:
        for key, wanted in condition.items():
            if key == "all" and any(map(self.is_whole_audience, wanted)):
                return True
            values = wanted.get("exact", wanted.get("is")) if isinstance(wanted, dict) else wanted
            if all(self.is_named(key, value) for value in (values if isinstance(values, list) else [values])):
                return True
        return False


@dataclass
class Erased:
    trajectories: int
    retrievals: int
    insights: int


def erase_end_user(project: Project, key: str, value: str, *, actor: Actor) -> Erased:
    """Delete their runs and retrievals, and blank the insights that are for them alone or came from them alone."""
    stored = project.redactor().value({key: value})[key]
    user = EndUser(key, frozenset({value, stored}))
    runs, retrievals = _theirs(project.trajectories.all(), user), _theirs(project.retrievals.all(), user)
    # Before the runs go, so that a call that breaks off can be repeated.
    insights = _their_insights(project, user, set(runs))
    _blank(project, insights, actor)
    for batch in chunked(runs, ROWS_AT_ONCE):
        delete_trajectories(project, batch, actor=actor)
    for batch in chunked(retrievals, ROWS_AT_ONCE):
        project.retrievals.filter(pk__in=batch).delete()
    erased = Erased(len(runs), len(retrievals), len(insights))
    with locked_bank(project):
        for seen in project.context_keys.filter(name__iexact=key):
            seen.values = [each for each in seen.values if not user.is_named(seen.name, each)]
            seen.save(update_fields=["values"])
        audit(project, "end_user.erased", key, actor=actor, **vars(erased))
    drop_deleted_pages()
    return erased


def _theirs(rows: QuerySet[Any], user: EndUser) -> list[Any]:
    return [pk for pk, context in rows.values_list("pk", "context").iterator() if context and user.is_in(context)]


def _their_insights(project: Project, user: EndUser, runs: set[int]) -> set[int]:
    conditions = Revision.objects.filter(insight__project=project).values_list("insight", "condition")
    aimed = {pk for pk, condition in conditions.iterator() if user.is_whole_audience(condition)}
    # What a person wrote or approved is the team's own text; the rest may quote the end user.
    unread = project.insights.exclude(origin=Origin.AUTHORED).exclude(revisions__publications__isnull=False)
    cited = list(Evidence.objects.filter(insight__in=unread).values_list("insight", "trajectory"))
    return aimed | ({pk for pk, run in cited if run in runs} - {pk for pk, run in cited if run not in runs})


def _blank(project: Project, pks: set[int], actor: Actor) -> None:
    """The rows stay, since releases are numbered and other insights may descend from them."""
    if not pks:
        return
    with locked_bank(project) as bank:
        insights = list(Insight.objects.filter(pk__in=pks))
        revisions = Revision.objects.filter(insight__in=pks)
        revisions.update(trigger="", rule=ERASED, category="", examples=[], tests=[], condition={}, fingerprint="")
        embed_revisions(project, list(revisions), again=True)
        set_withdrawn(bank, Publication.objects.filter(revision__in=revisions), True)
        if live := [insight.live_id for insight in insights if insight.live_id]:
            publish(project, bank, started=[], ended=live, summary="Erased an end user's insights", actor=actor)
        for insight in insights:
            # An id is made from the wording's first words.
            slug = f"erased-{secrets.token_hex(6)}"
            project.usage.filter(slug=insight.slug).delete()
            project.audit.filter(subject=insight.slug).update(subject=slug, detail={})
            project.releases.filter(summary__endswith=f" {insight.slug}").update(summary=f"Changed {slug}")
            cleared: dict[str, Any] = {
                "why": "",
                "flags": [],
                "signature": "",
                "live": None,
                "merged_into": None,
                "last_decision": None,
            }
            retired = {"status": Status.RETIRED, "pending": False, "reason": "Erased with an end user's data."}
            Insight.objects.filter(pk=insight.pk).update(slug=slug, **cleared, **retired)
