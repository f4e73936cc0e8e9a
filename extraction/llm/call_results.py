"""What a finished call leaves behind: candidates, counts, and the mark that its runs have been read."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import msgspec
from django.db import transaction

from common.errors import Conflict
from common.words import cut_at_word
from extraction.candidates import untouched_candidates
from extraction.llm.exchange import Talk
from extraction.llm.merging import apply_merges
from extraction.llm.nearby_rules import MIN_SIMILARITY, labelled, reaches, similarity
from extraction.llm.plans import Focus, Plan
from extraction.llm.policies import note_policy_read, propose_checks
from extraction.llm.reading.answers import VERDICTS, Answer, Doubt
from extraction.llm.reading.calls import Call
from extraction.llm.reading.checks import step_for_all
from extraction.llm.reading.passes import MERGE, POLICY, REWRITE
from extraction.llm.reading.vetting import MAX_WHY_CHARS, Draft, Vetted
from extraction.miners import MINERS
from extraction.models import Alias, Extraction, OpenCall, Reading, Rewrite
from extraction.proposal import Citation, Proposal
from extraction.proposing import propose
from insights.actions.deciding import Ref
from insights.actions.writing import revise_insight
from insights.models import Insight, Origin
from insights.rules.text import clean_text
from teams.actor import WORKER
from teams.models import Project

MAX_PROBLEMS = 20
COUNTS = ("calls", "created", "repeated", "rewritten", "merged", "dropped", "failed_calls", "failures_in_a_row")


def settle_answer(
    extraction: Extraction, row: OpenCall, plan: Plan, talk: Talk, call: Call, answer: Answer, vetted: Vetted
) -> None:
    # A run's deletion takes the answer back, since it may quote that run.
    if not OpenCall.objects.filter(pk=row.pk, ticket=row.ticket).exists():
        return
    if call.reading is MERGE:
        merged, rewritten = apply_merges(extraction.project, plan, answer.merges)
        extraction.merged += merged
        extraction.rewritten += rewritten
    elif call.reading is REWRITE:
        extraction.rewritten += sum(_rewrite(extraction, plan.insights[0], each.proposal) for each in vetted.drafts)
    elif call.reading is POLICY:
        _propose_checks(extraction, plan, talk, call, vetted)
    else:
        _propose_rules(extraction, talk, call, vetted)
    extraction.dropped = dict(Counter(extraction.dropped) + vetted.dropped)
    extraction.failures_in_a_row = 0
    doubts = {each.run.strip().upper(): each for each in answer.doubts or () if each.verdict in VERDICTS}
    by_run = {each.trajectory_id: doubts[letter] for letter, each in call.lettered.items() if letter in doubts}
    _close(extraction, row, plan, talk, by_run, failed=False)


def settle_failure(extraction: Extraction, row: OpenCall, plan: Plan, talk: Talk, cause: str) -> None:
    extraction.refresh_from_db(fields=["problems"])
    problem = {"kind": plan.kind, "trajectories": [each.trajectory for each in plan.runs], "cause": cause}
    extraction.problems = [*extraction.problems, problem][-MAX_PROBLEMS:]
    extraction.failed_calls += 1
    extraction.failures_in_a_row += 1
    _close(extraction, row, plan, talk, {}, failed=True)


def _propose_rules(extraction: Extraction, talk: Talk, call: Call, vetted: Vetted) -> None:
    project, proposals = extraction.project, []
    for draft in vetted.drafts:
        proposal = draft.proposal
        if twin := _twin(project, talk, call, draft):
            extraction.rewritten += _improve(project, twin, draft)
            # A check is news to a rule that has none, and a person's rule cannot be given one here.
            if twin.latest.step or not proposal.wording.step:
                proposal = _as_repeat(project, call, proposal, twin)
        proposals.append(proposal)
    with_evidence = [each for each in proposals if each.citations]
    proposed = propose(project, with_evidence, reword=False)
    extraction.created += proposed.created
    extraction.repeated += proposed.repeated + len(proposals) - len(with_evidence)
    vetted.dropped["no_citation"] += proposed.dropped


def _propose_checks(extraction: Extraction, plan: Plan, talk: Talk, call: Call, vetted: Vetted) -> None:
    project = extraction.project
    checks = [each for each in vetted.drafts if each.proposal.wording.step]
    new = [each.proposal for each in checks if not _twin(project, talk, call, each)]
    created = propose_checks(project, plan.focus_in(msgspec.convert(extraction.focus, Focus)), new)
    note_policy_read(project, call.told)
    extraction.created += created
    extraction.repeated += len(checks) - created
    vetted.dropped["no_check"] += len(vetted.drafts) - len(checks)


def _twin(project: Project, talk: Talk, call: Call, draft: Draft) -> Insight | None:
    """The known rule that the model says it repeats, if the two are alike and for the same place."""
    pk = labelled(talk.known, draft.suggestion.same_as)
    if not (pk and (insight := project.insights.select_related("latest").filter(pk=pk).first())):
        return None
    is_alike = similarity(project, draft.proposal.wording, insight.latest.wording) >= MIN_SIMILARITY
    return insight if is_alike and reaches(insight, call.contexts_of(draft.proposal.citations)) else None


def _improve(project: Project, twin: Insight, draft: Draft) -> bool:
    """Better words, or a first check, replace a candidate's that no person has touched."""
    new, old = draft.proposal.wording, twin.latest.wording
    is_better = draft.suggestion.better or (new.step and not old.step)
    if not (is_better and untouched_candidates(project).filter(pk=twin.pk).exists()):
        return False
    # A reviewer who acts at this moment comes first.
    with suppress(Conflict):
        words = {"trigger": new.trigger, "rule": new.rule, "step": step_for_all([new.step, old.step])}
        revise_insight(project, Ref.to(twin), old.model_copy(update=words), actor=WORKER)
        # So that the miners leave the new words alone.
        Insight.objects.filter(pk=twin.pk).update(origin=Origin.MODEL)
        twin.refresh_from_db()
    return twin.latest.wording != old


def _as_repeat(project: Project, call: Call, proposal: Proposal, twin: Insight) -> Proposal:
    """Its signature leads to the twin from now on, which makes it evidence for that rule."""
    Alias.objects.get_or_create(project=project, signature=proposal.signature, defaults={"insight": twin})
    if twin.kind not in MINERS:
        return proposal
    # A mined pattern's evidence is the runs that made its mistake, and how often it recurs is counted from that.
    smooth = {each.trajectory_id for each in call.excerpts if each.run.outcome == "success"}
    return replace(
        proposal, citations=[c for c in proposal.citations if c.steps_wasted or c.trajectory_id not in smooth]
    )


def _rewrite(extraction: Extraction, pk: int, proposal: Proposal) -> bool:
    """Only the words change. The pattern keeps the evidence, the category and the reason that its miner gave it."""
    insight = untouched_candidates(extraction.project).select_related("latest").filter(pk=pk).first()
    if insight is None:
        return False
    words = {"trigger": proposal.wording.trigger, "rule": proposal.wording.rule}
    evidence = insight.evidence.filter(trajectory__in=[each.trajectory_id for each in proposal.citations])
    rewritten = replace(
        proposal,
        signature=insight.signature,
        kind=insight.kind,
        why=insight.why,
        wording=insight.latest.wording.model_copy(update=words),
        citations=[Citation(each.trajectory_id, tuple(each.steps), each.quote, each.steps_wasted) for each in evidence],
    )
    propose(extraction.project, [rewritten])
    return untouched_candidates(extraction.project).filter(pk=pk).exclude(latest=insight.latest).exists()


@transaction.atomic
def _close(
    extraction: Extraction, row: OpenCall, plan: Plan, talk: Talk, doubts: dict[int, Doubt], *, failed: bool
) -> None:
    extraction.calls += 1
    extraction.save(update_fields=[*COUNTS, *["problems"] * failed])
    row.delete()
    if plan.kind == REWRITE.kind and Insight.objects.filter(pk=plan.insights[0]).exists():
        Rewrite.objects.update_or_create(insight_id=plan.insights[0], defaults={"failed": failed})
    runs = extraction.project.trajectories.filter(pk__in=[each.trajectory for each in talk.marks])
    remaining = set(runs.values_list("pk", flat=True))
    Reading.objects.filter(trajectory__in=remaining).delete()
    for mark in (each for each in talk.marks if each.trajectory in remaining):
        doubt = doubts.get(mark.trajectory, Doubt(run="", verdict=""))
        Reading.objects.create(
            trajectory_id=mark.trajectory,
            extraction=extraction,
            kind=plan.kind,
            digest=mark.digest,
            outcome=mark.outcome,
            windows=1,
            windows_read=1,
            last_step=max(mark.last_step, 0),
            failed_at=1 if failed else None,
            verdict=doubt.verdict,
            note=cut_at_word(clean_text(doubt.note or ""), MAX_WHY_CHARS),
        )
