"""Steps, orders and checks that separate successes from failures on like tasks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from common.words import counted
from extraction.analysis.run import Run
from extraction.miners.habits import Habit, Outline, find_habits, outline_of
from extraction.miners.shape import Lesson, Observation, agent_of, instruction_for
from extraction.miners.significance import Mask, discoveries, group_like_tasks, p_values
from extraction.miners.steps import not_yet_called, reminder
from extraction.proposal import Citation

KIND = "contrast"
VERSION = 3
# A significant difference must also be large enough to act on.
MIN_DIFFERENCE = 0.25
# An action is called harmful only if runs that take it hardly ever succeed.
MAX_SUCCESS_WITH_HARM = 0.1
# A lesson is left out if stronger ones already explain this share of its failures.
MAX_EXPLAINED = 0.8


def observe(run: Run) -> Iterator[Observation]:
    if run.trajectory.outcome != "unknown" and run.calls:
        yield Observation(" ".join(map(str, agent_of(run))), facts=outline_of(run), shows=())


def conclude(observations: Sequence[Observation]) -> Iterator[Lesson]:
    outlines = [Outline(each.facts) for each in observations]
    success = np.array([each.success for each in outlines])
    if success.all() or not success.any():
        return
    habits, exposed, kept = find_habits(outlines)
    if not habits:
        return
    observed, least = p_values(exposed, kept, success, group_like_tasks([each.topic for each in outlines]))
    taught = set()
    explained: list[Mask] = []
    for test in discoveries(observed, least):
        habit, having, lacking = habits[test], kept[test], exposed[test] & ~kept[test]
        failures = lacking & ~success
        if habit.action in taught or success[having].mean() - success[lacking].mean() < MIN_DIFFERENCE:
            continue
        if habit.relation == "never" and success[lacking].mean() > MAX_SUCCESS_WITH_HARM:
            continue
        if any((failures & other).sum() >= MAX_EXPLAINED * (failures | other).sum() for other in explained):
            continue
        taught.add(habit.action)
        explained.append(failures)
        why = (
            f"{success[having].sum()} of the {having.sum()} runs that did so succeeded, "
            f"and {success[lacking].sum()} of the {lacking.sum()} that did not "
            f"(p = {observed[test]:.1g} on like tasks; {counted(len(habits), 'pattern')} tried)."
        )
        yield _lesson(habit, instruction_for(habit.action, observations), why)


def _lesson(habit: Habit, instruction: str, why: str) -> Lesson:
    def cite(observation: Observation) -> Citation | None:
        outline = Outline(observation.facts)
        step = None if outline.success else habit.neglected_at(outline)
        quote = habit.situation if isinstance(habit.situation, str) else ""
        return None if step is None else Citation(observation.trajectory_id, (step,), quote)

    trigger, rule, category = habit.wording(instruction)
    tool = "" if isinstance(habit.situation, str) or habit.situation.target else habit.situation.name
    # Named by the action alone: more runs may shift which situation fits best, and it stays one lesson.
    return Lesson(
        trigger, rule, category, why, name=str(habit.action), tool=tool, cite=cite, habit=habit, step=_step(habit)
    )


def _step(habit: Habit) -> dict[str, Any]:
    if isinstance(habit.situation, str):
        return {}
    if habit.relation == "before":
        return reminder("before", [habit.situation], not_yet_called(habit.action))
    return reminder("before" if habit.relation == "never" else "after", [habit.situation])
