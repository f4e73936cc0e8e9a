"""Puts proposals into the bank: a new pattern as a candidate, a repeat as evidence. Nothing served changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from insights.actions.deciding import Ref
from insights.actions.evidence import add_evidence
from insights.actions.publishing import locked_bank
from insights.actions.writing import NewInsight, create_insights, fingerprint, revise_insight, without_secrets
from insights.embedding.store import embed_revisions, project_encoder
from insights.extraction.flags import flag_from_evidence
from insights.extraction.grounding import Grounded, ground
from insights.extraction.proposal import Proposal
from insights.extraction.recognising import recognise
from insights.extraction.relating import relate
from insights.models import Evidence, Insight, Origin, Status
from insights.rules.text import clean_text
from insights.rules.wording import Wording
from teams.actor import WORKER
from teams.models import Project
from trajectories.models import Trajectory

EXAMPLES_PER_CANDIDATE = 12
# Each new revision makes a reviewer's open page stale, so examples alone cause one only below this number.
ENOUGH_EXAMPLES = 4


@dataclass
class Proposed:
    created: int = 0
    repeated: int = 0
    # Those with no real citation.
    dropped: int = 0


def propose(project: Project, proposals: Iterable[Proposal], *, reword: bool = True) -> Proposed:
    """Call it outside a transaction. With `reword`, a repeat also rewords a candidate that no person has touched."""
    # If the encoder cannot be had, fail before there are candidates that were never compared with the bank.
    project_encoder(project)
    redactor = project.redactor(personal=False)
    batch = [
        replace(each, wording=without_secrets(Wording(**dict(each.wording)), redactor), why=clean_text(each.why))
        for each in proposals
    ]
    cited = _cited_runs(recognise(project, batch), batch)
    wanted = [each for one in batch for each in one.citations if (one.signature, each.trajectory_id) not in cited]
    grounded = ground(project, wanted)
    result = Proposed()
    touched: dict[int, Insight] = {}
    worded: dict[int, Insight] = {}
    with locked_bank(project):
        # Deleting a run takes the same lock, so these stay.
        runs = Trajectory.objects.filter(pk__in={each.trajectory_id for each in grounded}).values_list("pk", flat=True)
        existing = set(runs)
        grounded = {citation: real for citation, real in grounded.items() if citation.trajectory_id in existing}
        support = [(each, [grounded[one] for one in each.citations if one in grounded]) for each in batch]
        known = recognise(project, batch)
        created = _create(project, [(each, real) for each, real in support if real and each.signature not in known])
        known |= recognise(project, [each for each in batch if each.signature not in known])
        for proposal, real in support:
            is_cited = any((proposal.signature, each.trajectory_id) in cited for each in proposal.citations)
            if not (real or is_cited) or proposal.signature not in known:
                result.dropped += 1
                continue
            insight = touched.setdefault(known[proposal.signature].pk, known[proposal.signature])
            add_evidence(insight, [_evidence(insight, each) for each in real])
            is_new = insight.pk in created and insight.pk not in worded
            if is_new or (reword and _reword(project, insight, proposal, real)):
                worded[insight.pk] = insight
            flag_from_evidence(insight, real)
            result.created += is_new
            result.repeated += not is_new
    embed_revisions(project, [insight.latest for insight in worded.values()])
    for insight in worded.values():
        relate(project, insight)
    return result


def _cited_runs(known: dict[str, Insight], batch: Sequence[Proposal]) -> set[tuple[str, int]]:
    """Signatures with the runs that are their evidence already, and need not be read again."""
    return {
        (proposal.signature, run)
        for proposal in batch
        if proposal.signature in known
        for run in known[proposal.signature]
        .evidence.filter(trajectory__in=[each.trajectory_id for each in proposal.citations])
        .values_list("trajectory", flat=True)
    }


def _create(project: Project, support: Sequence[tuple[Proposal, list[Grounded]]]) -> set[int]:
    new, taken = [], set()
    for proposal, real in support:
        identities = {proposal.signature, fingerprint(proposal.wording)}
        if taken.isdisjoint(identities):
            taken |= identities
            wording = _with_examples(proposal.wording, [], real)
            new.append(NewInsight(wording, "", proposal.origin, proposal.signature, proposal.kind, proposal.why))
    return {insight.pk for insight in create_insights(project, new, actor=WORKER)} if new else set()


def _with_examples(wording: Wording, kept: list[str], real: Sequence[Grounded]) -> Wording:
    """Examples come from cited runs alone, so that deleting a run finds them."""
    tasks = list(dict.fromkeys(each.example for each in real if each.example and each.example not in kept))
    room = max(0, EXAMPLES_PER_CANDIDATE - len(kept))
    spread = tasks[:: max(1, len(tasks) // max(1, room))]
    return wording.model_copy(update={"examples": kept + spread[:room]})


def _evidence(insight: Insight, real: Grounded) -> Evidence:
    citation = real.citation
    return Evidence(
        insight_id=insight.pk,
        trajectory_id=citation.trajectory_id,
        steps=citation.steps,
        quote=citation.quote,
        steps_wasted=citation.steps_wasted,
    )


def _reword(project: Project, insight: Insight, proposal: Proposal, real: Sequence[Grounded]) -> bool:
    """Whether the insight got a new revision."""
    if insight.signature != proposal.signature:
        return False
    if proposal.origin == Origin.MINED:
        Insight.objects.filter(pk=insight.pk).update(why=proposal.why)
    is_untouched = (
        insight.status == Status.CANDIDATE and not insight.revisions.exclude(author_kind=WORKER.kind).exists()
    )
    if not is_untouched:
        return False
    latest = insight.latest
    # A model's wording replaces a miner's, and is then left alone.
    wording = _with_examples(
        proposal.wording if insight.origin == Origin.MINED else latest.wording, latest.examples, real
    )
    needs_examples = len(latest.examples) < min(ENOUGH_EXAMPLES, len(wording.examples))
    if fingerprint(wording) == latest.fingerprint and not needs_examples:
        return False
    revise_insight(project, Ref.to(insight), wording, actor=WORKER)
    if proposal.origin == Origin.MODEL:
        Insight.objects.filter(pk=insight.pk).update(origin=Origin.MODEL)
    insight.refresh_from_db()
    return True
