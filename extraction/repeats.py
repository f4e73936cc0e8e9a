"""Finds the insight that a proposal repeats."""

from collections.abc import Sequence

from django.db.models import QuerySet

from extraction.models import Alias
from extraction.proposal import Proposal
from insights.actions.writing import fingerprint
from insights.models import Insight, Origin, Revision
from insights.models.bank import INDEXED_RULE_CHARS, RULE_OPENING
from teams.models import Project


def recognise(project: Project, proposals: Sequence[Proposal]) -> dict[str, Insight]:
    """By signature, the insights that have it or ever had its wording, whatever their status. Merges are followed."""
    insights = project.insights.select_related("latest")
    signatures = [proposal.signature for proposal in proposals]
    # The index on signatures leaves out the empty one, and the database wants to be told.
    known = {each.signature: each for each in insights.exclude(signature="").filter(signature__in=signatures)}
    aliases = Alias.objects.filter(project=project, signature__in=signatures)
    known |= {alias.signature: alias.insight for alias in aliases.select_related("insight__latest")}
    worded_alike = _worded_alike(project, [each for each in proposals if each.signature not in known])
    Alias.objects.bulk_create(
        (Alias(project=project, signature=signature, insight=insight) for signature, insight in worded_alike.items()),
        ignore_conflicts=True,
    )
    known |= worded_alike
    for signature in known:
        while target := known[signature].merged_into_id:
            known[signature] = insights.get(pk=target)
    return known


def _worded_alike(project: Project, proposals: Sequence[Proposal]) -> dict[str, Insight]:
    if not proposals:
        return {}
    fingerprints = {each.signature: fingerprint(each.wording) for each in proposals}
    # The same words with no scope already reach this proposal's place.
    unscoped = {each.signature: fingerprint(each.wording.model_copy(update={"condition": {}})) for each in proposals}
    # Someone who writes a rule by hand will not hit on the same trigger.
    rules = [each.wording.rule for each in proposals]
    openings = {rule[:INDEXED_RULE_CHARS] for rule in rules}
    written = Revision.objects.alias(opening=RULE_OPENING).filter(opening__in=openings, rule__in=rules)
    same = Revision.objects.filter(fingerprint__in=[*fingerprints.values(), *unscoped.values()])
    # In two steps, since a query planner would rather walk the project's whole bank than these indexes.
    pks = [pk for pk, owner in _owners(written).union(_owners(same)) if owner == project.pk]
    revisions = list(Revision.objects.filter(pk__in=pks).select_related("insight__latest").order_by("-pk"))
    by_fingerprint = {each.fingerprint: each.insight for each in revisions}
    by_rule = {each.rule: each.insight for each in revisions if each.insight.origin == Origin.AUTHORED}
    found = {
        each.signature: by_fingerprint.get(fingerprints[each.signature])
        or by_fingerprint.get(unscoped[each.signature])
        or by_rule.get(each.wording.rule)
        for each in proposals
    }
    return {signature: insight for signature, insight in found.items() if insight}


def _owners(revisions: QuerySet[Revision]) -> QuerySet[Revision, tuple[int, int]]:
    return revisions.order_by().values_list("pk", "insight__project")
