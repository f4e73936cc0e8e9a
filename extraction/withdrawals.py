"""Takes a mined candidate out of the queue while the runs do not bear it out. A person's decision always stands."""

from collections.abc import Collection, Mapping, Set

from django.db.models import Q, QuerySet

from extraction.candidates import untouched_candidates
from extraction.models import NamedLesson
from insights.actions.deciding import Ref
from insights.actions.publishing import locked_bank
from insights.actions.reviewing import reject_insights, restore_insights
from insights.models import Insight, Origin, Status
from teams.actor import WORKER
from teams.models import Project

REASON = "Withdrawn by the miners, because the runs no longer bear it out."


def note_named_lessons(project: Project, keys_by_signature: Mapping[str, str]) -> None:
    rows = (NamedLesson(project=project, key=key, signature=each) for each, key in keys_by_signature.items())
    NamedLesson.objects.bulk_create(rows, ignore_conflicts=True)


def withdraw_candidates(project: Project, keys: Set[str], *, but: Set[str] = frozenset()) -> None:
    """Those of all the keys' lessons, but for these signatures."""
    named = NamedLesson.objects.filter(project=project, key__in=keys).values_list("signature", flat=True)
    signatures = {*keys, *named} - but
    undecided = Q(last_decision=None) | Q(last_decision__actor=WORKER.name)
    unfounded = _with_signature(untouched_candidates(project), signatures).filter(undecided, origin=Origin.MINED)
    if unfounded.exists():
        with locked_bank(project):
            if refs := list(map(Ref.to, unfounded)):
                reject_insights(project, refs, REASON, actor=WORKER)


def bring_back_candidates(project: Project, signatures: Collection[str]) -> None:
    withdrawn = _with_signature(project.insights.all(), signatures).filter(status=Status.REJECTED, reason=REASON)
    if withdrawn.exists():
        with locked_bank(project):
            if refs := list(map(Ref.to, withdrawn)):
                restore_insights(project, refs, actor=WORKER)


def _with_signature(insights: QuerySet[Insight], signatures: Collection[str]) -> QuerySet[Insight]:
    return insights.exclude(signature="").filter(signature__in=signatures).select_related("latest")
