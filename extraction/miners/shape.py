"""The shape that every miner has."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import msgspec

from extraction.analysis.actions import Action
from extraction.analysis.run import Run
from extraction.miners.habits import Habit
from extraction.miners.trials import Trial
from extraction.proposal import Citation, signature_of
from m2client.trajectory import Outcome

# A pattern recurs when this many runs show it.
MIN_RUNS = 2
# Where users act in fewer runs than this, the agent has their tools in the others.
USERS_ACT_SHARE = 0.8
MARK_CHARS = 12

Item = TypeVar("Item", bound=Hashable)


class Observation(msgspec.Struct, omit_defaults=True):
    """What one run shows of one pattern. Only the first observation of a key in a run is kept."""

    # Observations with equal keys are concluded from together.
    key: str
    steps: tuple[int, ...] = ()
    quote: str = ""
    steps_wasted: int = 0
    # Whatever else the miner needs later, in types that survive JSON.
    facts: dict[str, Any] = {}
    trajectory_id: int = 0
    # The names of the key's lessons whose mistake this run makes. Most keys have one lesson, with the empty name.
    shows: tuple[str, ...] = ("",)
    # Another run could have made the mistake only if it calls one of these actions. Empty: any that this run calls.
    tools: tuple[str, ...] = ()
    # The mistake cannot be seen in a run that has no outcome.
    needs_outcome: bool = False
    # Like the trajectory's id, these two are filled in for the miner.
    outcome: Outcome = "unknown"
    agent: str = ""

    def citation(self) -> Citation:
        return Citation(self.trajectory_id, self.steps, self.quote, self.steps_wasted)


@dataclass
class Lesson:
    trigger: str
    rule: str
    category: str
    # One or two sentences for the reviewer on what was seen.
    why: str
    # Tells apart the lessons of one key.
    name: str = ""
    # The tool that the trigger is about, if calling it says something about the task.
    tool: str = ""
    # Gives a citation if the observed run shows the mistake.
    cite: Callable[[Observation], Citation | None] = Observation.citation
    # Given if the mistake is to lack a habit, which no run shows by itself.
    habit: Habit | None = None
    step: dict[str, Any] = field(default_factory=dict)
    # How its remedy fared. A lesson goes without only if it is the user's own order, or has a stricter test.
    trial: Trial | None = None
    # The tool or command that it advises against because it does not work.
    against: Action | None = None


class Miner(Protocol):
    """A module with these four names."""

    KIND: str
    # Raise it with any change to what the miner observes or concludes, and stored runs are read again.
    VERSION: int

    def observe(self, run: Run) -> Iterable[Observation]: ...

    def conclude(self, observations: Sequence[Observation]) -> Iterable[Lesson]: ...


def lesson_signature(key: str, name: str) -> str:
    return signature_of(key, name) if name else key


def agent_of(run: Run) -> tuple[Any, Any]:
    context = run.trajectory.context
    return context.get("agent"), context.get("domain")


def agent_mark(run: Run) -> str:
    """Empty if the run does not say which agent it is from."""
    agent = agent_of(run)
    return "" if agent == (None, None) else signature_of(repr(agent))[:MARK_CHARS]


def task_mark(run: Run) -> str:
    return signature_of(str(run.trajectory.context.get("task_id", run.trajectory.task)))[:MARK_CHARS]


def one_per_task(observations: Sequence[Observation]) -> list[Observation]:
    """The latest success of each, by the fact "task". What only the tries of one task share is that task's answer."""
    return list({each.facts["task"]: each for each in observations if each.outcome == "success"}.values())


def cite_success(observation: Observation) -> Citation | None:
    return observation.citation() if observation.outcome == "success" else None


def instruction_for(action: Action, observations: Sequence[Observation]) -> str:
    """The action's phrase, as a request to the user if the fact "user_actions" shows that it is theirs to take."""
    by_user = [each.facts["user_actions"] for each in observations]
    if not any(action.name in each for each in by_user):
        return action.phrase
    if sum(map(bool, by_user)) >= USERS_ACT_SHARE * len(by_user):
        return f"have the user {action.phrase}"
    return f"{action.phrase} (or have the user do so, if it is their tool)"


def commonest(groups: Sequence[Iterable[Item]], *, share: float = 0.5, limit: int = 2) -> list[Item]:
    """The items that at least this share of the groups hold, commonest first."""
    counts = Counter(item for group in groups for item in dict.fromkeys(group))
    return [item for item, count in counts.most_common(limit) if count >= share * len(groups)]
