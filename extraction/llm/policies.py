"""From words to checks: a rule, a system prompt or a document is read for the steps that would enforce it."""

from collections.abc import Sequence

import msgspec

from common.digests import text_digest
from common.errors import NotFound, Refusal
from extraction.grounding import ground
from extraction.llm.config import Limits
from extraction.llm.plans import Focus, Plan
from extraction.llm.reading.briefing import briefing
from extraction.llm.reading.calls import Call, Room
from extraction.llm.reading.data import as_data, fitting, opening, parsed, trimmed
from extraction.llm.reading.passes import POLICY
from extraction.proposal import Proposal
from extraction.repeats import recognise
from extraction.scope import only_at, place_of
from insights.actions.evidence import add_evidence
from insights.actions.publishing import locked_bank
from insights.actions.writing import NewInsight, create_insights
from insights.embedding.store import embed_revisions
from insights.models import Insight, Trace
from teams.actor import WORKER
from teams.models import Project
from trajectories.models import Trajectory

MAX_POLICY_CHARS = 100_000
PART_TOKENS = 3000
PARTS_READ_UNASKED = 2
DEMANDS_LOOKED_UP = 30
SAMPLED_RUNS = 100
SAMPLE_TOKENS = 5000
SAMPLE_CHARS = 900


def policy_text(project: Project, focus: Focus) -> str:
    if focus.rule:
        wording = _rule(project, focus).latest
        return project.redactor().text(f"{wording.trigger}\n{wording.rule}".strip())
    if not focus.instructions_of:
        return focus.document
    if not (run := project.trajectories.filter(pk=focus.instructions_of).first()):
        raise NotFound(f"This project has no trajectory {focus.instructions_of}.")
    if not run.instructions:
        raise Refusal("This run's log holds no system prompt.")
    return run.instructions[:MAX_POLICY_CHARS]


def policy_condition(project: Project, focus: Focus) -> dict[str, object]:
    """A rule's checks are for the same callers as the rule, and a system prompt's are for its agent's domain."""
    if focus.rule:
        return _rule(project, focus).latest.condition
    context = project.trajectories.filter(pk=focus.instructions_of).values_list("context", flat=True).first()
    *_, domain = place_of(context or {})
    return only_at("domain", [domain]) if domain else {}


def plan_policy(project: Project, focus: Focus, limits: Limits) -> list[Plan]:
    text, tokens = policy_text(project, focus), min(PART_TOKENS, Room(POLICY, limits.prompt_tokens).data // 3)
    plans, start = [], 0
    while start < len(text):
        part = opening(text[start : start + 8 * tokens], tokens)
        is_last = start + len(part) == len(text)
        size = part.rfind("\n") + 1 if not is_last and "\n" in part[len(part) // 2 :] else len(part)
        plans.append(Plan(POLICY.kind, span=(start, start := start + size)))
    return plans


def plan_instructions(project: Project, run: Trajectory, limits: Limits, *, again: bool) -> list[Plan]:
    """The opening parts of a failing agent's system prompt, but for those that the model has read word for word."""
    plans = plan_policy(project, Focus(instructions_of=run.pk), limits)[:PARTS_READ_UNASKED]
    digests = [text_digest(run.instructions[slice(*plan.span)]) for plan in plans]
    read = set() if again else set(project.policy_readings.filter(digest__in=digests).values_list("digest", flat=True))
    unread = (plan for plan, digest in zip(plans, digests, strict=True) if digest not in read)
    return [msgspec.structs.replace(plan, instructions_of=run.pk) for plan in unread]


def note_policy_read(project: Project, part: str) -> None:
    project.policy_readings.get_or_create(digest=text_digest(part))


def demands_in(part: str) -> list[str]:
    """Its longest lines, by which to look for the rules that already cover it."""
    return sorted(filter(str.strip, part.splitlines()), key=len)[-DEMANDS_LOOKED_UP:]


def policy_call(project: Project, focus: Focus, plan: Plan, room: Room) -> Call:
    part = policy_text(project, focus)[slice(*plan.span)]
    runs = project.trajectories.order_by("-pk")
    if (source := runs.filter(pk=focus.instructions_of).first()) and source.prompt_id:
        runs = runs.filter(prompt=source.prompt_id)
    samples: dict[str, str] = {}
    tools: list[dict[str, object]] = []
    for run in runs[:SAMPLED_RUNS].iterator(10):
        tools = tools or run.tools
        for step in run.steps:
            if step.tool and not step.error and step.tool not in samples:
                fields = {"tool": step.tool, "arguments": step.arguments, "result": parsed(step.observation)}
                samples[step.tool] = as_data({name: trimmed(value, SAMPLE_CHARS) for name, value in fields.items()})
    blocks = {
        "agent": briefing("", tools, samples, room.briefing // 2),
        "sample_calls": fitting(samples.values(), min(SAMPLE_TOKENS, room.data // 3)),
        "policy": [as_data({"policy": part})],
    }
    return Call(POLICY, blocks=blocks, told=part)


def propose_checks(project: Project, focus: Focus, proposals: Sequence[Proposal]) -> int:
    """How many are new. A check rests on its passage, so it needs no run that has broken it."""
    grounded = ground(project, [citation for each in proposals for citation in each.citations])
    created = []
    with locked_bank(project):
        cited = [focus.instructions_of, *(each.trajectory_id for each in grounded)]
        existing = set(Trajectory.objects.filter(pk__in=cited).values_list("pk", flat=True))
        if focus.instructions_of and focus.instructions_of not in existing:
            return 0
        for each in proposals:
            insight = recognise(project, [each]).get(each.signature)
            # The rule that is being made enforceable may have these very words.
            if not (insight and insight.latest.step):
                new = NewInsight(each.wording, "", each.origin, "" if insight else each.signature, each.kind, each.why)
                [insight] = create_insights(project, [new], actor=WORKER)
                created.append(insight.latest)
                if focus.instructions_of:
                    # It quotes the run's prompt, so erasure must find it.
                    Trace.objects.create(project=project, insight=insight, trajectory_id=focus.instructions_of)
            real = [grounded[cite] for cite in each.citations if cite in grounded and cite.trajectory_id in existing]
            add_evidence({insight.pk: insight}, [cite.evidence_for(insight) for cite in real])
    embed_revisions(project, created)
    return len(created)


def _rule(project: Project, focus: Focus) -> Insight:
    if insight := project.insights.select_related("latest").filter(slug=focus.rule).first():
        return insight
    raise NotFound(f"This project has no insight {focus.rule!r}.")
