"""Deleting trajectories, with all that the bank took from them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set

from django.db.models import Q, QuerySet

from insights.actions.evidence import as_example, recount
from insights.actions.publishing import announce_change, locked_bank
from insights.embedding.store import embed_revisions, project_encoder
from insights.models import Bank, Evidence, Insight, Publication, Revision
from teams.actor import Actor
from teams.audit import audit_entry
from teams.models import AuditEntry, Project

NO_EVIDENCE = {"kind": "no-evidence", "text": "No trajectory supports this insight any more."}


def delete_trajectories(project: Project, pks: Collection[int], *, actor: Actor) -> int:
    """Remove the runs, their quotes and their example tasks, and flag the insights left with no evidence."""
    # Loaded before the lock is taken.
    project_encoder(project)
    with locked_bank(project) as bank:
        tasks = dict(project.trajectories.filter(pk__in=pks).values_list("pk", "task"))
        pks = list(tasks)
        # An extracted insight also has examples from runs that are not its evidence, and a merge passes them on.
        merges = project.insights.filter(merged_into__isnull=False).values("merged_into")
        extracted = project.insights.filter(~Q(signature="") | Q(pk__in=merges)).values_list("pk", flat=True)
        _remove_examples(project, bank, dict.fromkeys(extracted, frozenset(map(as_example, tasks.values()))))
        remove_evidence(project, bank, Evidence.objects.filter(trajectory__in=pks))
        project.trajectories.filter(pk__in=pks).only("pk").delete()
        AuditEntry.objects.bulk_create(audit_entry(project, "trajectory.deleted", pk, actor=actor) for pk in pks)
    return len(pks)


def remove_evidence(project: Project, bank: Bank, evidence: QuerySet[Evidence]) -> None:
    """From the locked bank, with the examples that came with it."""
    examples = defaultdict(set)
    for insight_pk, task in evidence.values_list("insight", "trajectory__task"):
        examples[insight_pk].add(as_example(task))
    evidence.delete()
    _remove_examples(project, bank, examples)
    recount(examples)
    for insight in Insight.objects.filter(pk__in=examples, evidence_count=0):
        insight.flags = [flag for flag in insight.flags if flag != NO_EVIDENCE] + [NO_EVIDENCE]
        insight.save(update_fields=["flags"])


def _remove_examples(project: Project, bank: Bank, examples: Mapping[int, Set[str]]) -> None:
    changed = []
    for revision in Revision.objects.filter(insight__in=examples):
        kept = [example for example in revision.examples if example not in examples[revision.insight_id]]
        if kept != revision.examples:
            revision.examples = kept
            revision.save(update_fields=["examples"])
            changed.append(revision)
    if changed:
        # A vector is made from the examples too, and what is served must never be without one.
        embed_revisions(project, changed, again=True)
        announce_change(bank, Publication.objects.filter(revision__in=changed))
