"""The habits that the contrast miner compares: in some situation, taking some action."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from insights.extraction.miners.significance import Mask
from insights.extraction.steps.actions import Action
from insights.extraction.steps.findings import concerns, could_answer, findings_of
from insights.extraction.steps.run import Run
from insights.extraction.steps.words import capitalised, topic_of

# Limits on one run's outline.
MAX_ACTIONS = 60
MAX_FINDINGS = 40
MAX_TOPIC_WORDS = 30
MAX_TASK_CHARS = 600
# Only the commonest actions and findings are compared.
MAX_COMPARED = 60
# A habit needs this many runs with it, and as many without.
MIN_EACH_WAY = 3
# A habit's action comes within this many calls of its situation, in at least half of the runs that have it.
NEARBY = 3


def outline_of(run: Run) -> dict[str, Any]:
    """Where each action came first and last, and the lines of short status reports."""
    actions: dict[Action, list[int]] = {}
    findings: dict[str, list[int]] = {}
    for place, call in enumerate(run.calls):
        if call.step.error:
            continue
        if call.action in actions:
            actions[call.action][1] = place
        elif len(actions) < MAX_ACTIONS:
            actions[call.action] = [place, place, call.index]
        if len(findings) < MAX_FINDINGS:
            for line in findings_of(call):
                findings.setdefault(line, [place, place, call.index])
    return {
        "success": run.trajectory.outcome == "success",
        "topic": sorted(topic_of(run.trajectory.task[:MAX_TASK_CHARS]))[:MAX_TOPIC_WORDS],
        "actions": list(actions.items()),
        "findings": findings,
    }


class Outline:
    def __init__(self, facts: dict[str, Any]) -> None:
        self.success: bool = facts["success"]
        self.topic: list[str] = facts["topic"]
        # For each action or finding: its first and last place among the calls, and its first step.
        self.places: dict[Action | str, list[int]] = {Action(*action): at for action, at in facts["actions"]}
        self.places |= facts["findings"]


class Habit(NamedTuple):
    relation: Literal["before", "after"]
    # An action, or a line that a check reported.
    situation: Action | str
    action: Action

    def neglected_at(self, outline: Outline) -> int | None:
        """The step at which the run was in the situation, if it then lacked the habit."""
        if not (situation := outline.places.get(self.situation)):
            return None
        taken = outline.places.get(self.action)
        kept = taken and (taken[0] < situation[0] if self.relation == "before" else taken[1] > situation[0])
        return None if kept else situation[2]

    def wording(self) -> tuple[str, str, str]:
        """Trigger, rule and category."""
        act = capitalised(self.action.phrase)
        if isinstance(self.situation, str):
            return f"A check reports “{self.situation}”", f"{act} before you finish.", "domain-approach"
        if self.relation == "after":
            category = "state-validation" if self.action.only_looks else "interaction-order"
            return f"After you {self.situation.phrase}", f"{act} as well, before you finish.", category
        read = ", and read the result" if self.action.only_looks else ""
        rule = f"{act} first{read}. Only then {self.situation.phrase}."
        return f"About to {self.situation.phrase}", rule, "interaction-order"


def find_habits(outlines: Sequence[Outline]) -> tuple[list[Habit], Mask, Mask]:
    """The habits worth a test, whatever the outcomes; the runs in each one's situation; and those that kept it."""
    counts = Counter(item for each in outlines for item in each.places)
    common = [item for item, count in counts.most_common() if count >= MIN_EACH_WAY]
    actions = [item for item in common if isinstance(item, Action)][:MAX_COMPARED]
    findings = [item for item in common if isinstance(item, str)][:MAX_COMPARED]
    places = {
        item: np.array([each.places.get(item, (-1, -1))[:2] for each in outlines]).T for item in [*actions, *findings]
    }
    habits, exposed, kept = [], [], []
    for situation, (start, _) in places.items():
        met = start >= 0
        for action in actions:
            first, last = places[action]
            for relation in _relations(situation, action):
                having = met & ((first >= 0) & (first < start) if relation == "before" else last > start)
                count = np.count_nonzero(having)
                if not MIN_EACH_WAY <= count <= counts[situation] - MIN_EACH_WAY:
                    continue
                near = having & (np.minimum(abs(first - start), abs(last - start)) <= NEARBY)
                if concerns(action, situation) or 2 * np.count_nonzero(near) >= count:
                    habits.append(Habit(relation, situation, action))
                    exposed.append(met)
                    kept.append(having)
    return habits, np.array(exposed), np.array(kept)


def _relations(situation: Action | str, action: Action) -> list[Literal["before", "after"]]:
    if isinstance(situation, str):
        return ["after"] if not action.only_looks and could_answer(action, situation) else []
    return [] if situation == action or situation.only_looks else ["before", "after"]
