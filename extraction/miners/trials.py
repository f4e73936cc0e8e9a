"""Whether the runs that used a remedy ended well more often than those that did not."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from common.words import counted
from m2client.trajectory import Outcome

# A remedy is one that this many runs used.
MIN_USES = 2
# Runs that meet trouble do worse than most, so where most runs succeed, a remedy need only work this often.
ENOUGH_SUCCESS = 0.5


class Trial(NamedTuple):
    # For each run that used the remedy, and each that did not, whether it ended well.
    used: list[bool]
    others: list[bool]
    # Only the outcome shows that the others made a mistake, so they must fail more often than runs usually do.
    rests_on_failures: bool = False
    # The runs met no trouble that would excuse their doing worse than most.
    is_untroubled: bool = False

    @classmethod
    def of(cls, used: Iterable[Outcome], others: Iterable[Outcome], *, rests_on_failures: bool = False) -> "Trial":
        """Without an outcome, a run that used the remedy got past its trouble, and any other says nothing."""
        known = [each == "success" for each in others if each != "unknown"]
        return cls([each != "failure" for each in used], known, rests_on_failures)

    @classmethod
    def of_way(cls, outcomes: Iterable[Outcome]) -> "Trial":
        """For a way of doing a task, whose only alternative is what runs usually do."""
        return cls.of(outcomes, ())._replace(is_untroubled=True)

    def holds(self, usual_success: float | None) -> bool:
        usual = ENOUGH_SUCCESS if usual_success is None else usual_success
        if len(self.used) < MIN_USES or not any(self.used) or _rate(self.used) < min(usual, ENOUGH_SUCCESS):
            return False
        # A single failure beyond the usual may be chance.
        if self.is_untroubled and sum(self.used) + 1 < usual * len(self.used):
            return False
        if self.rests_on_failures and not (self.others and _rate(self.others) < usual):
            return False
        return not self.others or _rate(self.used) > _rate(self.others)

    def in_words(self, usual_success: float | None) -> str:
        said = (
            f"Of {counted(len(self.used), 'run')} that did as the rule says, {self.used.count(False) or 'none'} failed"
        )
        if self.others:
            said += f"; of {len(self.others)} that did not, {self.others.count(False)} failed"
        if usual_success is None:
            return f"{said}, as far as is known: these runs have no outcome."
        return f"{said}. Usually {1 - usual_success:.0%} fail."


def success_rate(outcomes: Iterable[str]) -> float | None:
    known = [each == "success" for each in outcomes if each != "unknown"]
    return _rate(known) if known else None


def _rate(ended_well: Sequence[bool]) -> float:
    return sum(ended_well) / len(ended_well)
