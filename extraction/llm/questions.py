"""Makes the call that a plan describes, from what is stored now."""

from extraction.candidates import untouched_candidates
from extraction.failures.summary import clue_of
from extraction.llm.config import Limits
from extraction.llm.merging import merge_call
from extraction.llm.plans import Focus, Plan, Shown
from extraction.llm.policies import policy_call
from extraction.llm.reading.briefing import briefing
from extraction.llm.reading.calls import Call, Room
from extraction.llm.reading.data import as_data, opening
from extraction.llm.reading.excerpts import Excerpt, excerpt_of
from extraction.llm.reading.passes import MERGE, PASSES, POLICY, REWRITE
from insights.models import Evidence
from teams.models import Project
from trajectories.models import Trajectory

RUNS_PER_REWRITE = 3
STEPS_PER_EXCERPT = 4
MAX_EXCERPT_TOKENS = 500


def call_of(project: Project, plan: Plan, focus: Focus, limits: Limits) -> Call | None:
    """None if what it was to show has gone."""
    room = Room(PASSES[plan.kind], limits.prompt_tokens)
    if room.whole is REWRITE:
        return _rewrite(project, plan.insights[0], room)
    if room.whole is POLICY:
        is_gone = plan.instructions_of and not project.trajectories.filter(pk=plan.instructions_of).exists()
        return None if is_gone else policy_call(project, plan.focus_in(focus), plan, room)
    if room.whole is MERGE:
        return merge_call(project, plan)
    runs = project.trajectories.in_bulk([each.trajectory for each in plan.runs])
    if not (shown := [(runs[each.trajectory], each) for each in plan.runs if each.trajectory in runs]):
        return None
    excerpts, first = [shown_excerpt(*each) for each in shown], shown[0][0]
    return Call(room.reading, excerpts, {"agent": briefing_for(first, room)}, first.instructions)


def shown_excerpt(run: Trajectory, shown: Shown) -> Excerpt:
    clue, among = clue_of(run), range(shown.first_step, len(run.steps))
    pattern, suspect = (clue.title, clue.step) if clue else ("", None)
    return excerpt_of(run.pk, run.to_native(), shown.tokens, among=among, pattern=pattern, suspect=suspect)


def briefing_for(run: Trajectory, room: Room) -> list[str]:
    used = [clue.tool] if (clue := clue_of(run)) else []
    used += [step.tool for step in reversed(run.steps)]
    return briefing(run.instructions, run.tools, dict.fromkeys(filter(None, used)), room.briefing)


def _rewrite(project: Project, pk: int, room: Room) -> Call | None:
    insight = untouched_candidates(project).select_related("latest").filter(pk=pk).first()
    if insight is None:
        return None
    # One share of the room is the draft's.
    share = min(room.data // (RUNS_PER_REWRITE + 1), MAX_EXCERPT_TOKENS)
    excerpts = [
        excerpt_of(each.trajectory_id, each.trajectory.to_native(), share, among=_with_lead_up(each))
        for each in insight.evidence.select_related("trajectory").order_by("-trajectory")[:RUNS_PER_REWRITE]
    ]
    draft = {"trigger": insight.latest.trigger, "rule": insight.latest.rule, "seen": insight.why}
    line = as_data({"draft": {name: opening(text, share // len(draft)) for name, text in draft.items()}})
    return Call(REWRITE, excerpts, {"draft": [line]}) if excerpts else None


def _with_lead_up(evidence: Evidence) -> list[int]:
    cited = [index for index in evidence.steps if index < evidence.trajectory.step_count][:STEPS_PER_EXCERPT]
    return sorted({max(min(cited, default=0) - 1, 0), *cited})
