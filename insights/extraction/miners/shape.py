"""The shape that every miner has."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import msgspec

from insights.extraction.proposal import Citation
from insights.extraction.steps.run import Run

# A pattern recurs when this many runs show it.
MIN_RUNS = 2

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
    # Gives a citation if the observed run shows the mistake.
    cite: Callable[[Observation], Citation | None] = Observation.citation


class Miner(Protocol):
    """A module with these three names."""

    KIND: str

    def observe(self, run: Run) -> Iterable[Observation]: ...

    def conclude(self, observations: Sequence[Observation]) -> Iterable[Lesson]: ...


def commonest(groups: Sequence[Iterable[Item]], *, share: float = 0.5, limit: int = 2) -> list[Item]:
    """The items that at least this share of the groups hold, commonest first."""
    counts = Counter(item for group in groups for item in dict.fromkeys(group))
    return [item for item, count in counts.most_common(limit) if count >= share * len(groups)]
