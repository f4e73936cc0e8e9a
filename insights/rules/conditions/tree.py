"""A parsed condition, and the one evaluator.

A test on a key that is missing, or that holds the wrong kind of value, is neither true nor false but None: unknown.
`not` leaves it unknown and only True serves a rule, so a caller never joins an audience by leaving a key out.
"""

from dataclasses import dataclass

from insights.rules.conditions.facts import Facts
from insights.rules.conditions.operators import Operator


@dataclass(frozen=True, slots=True)
class KeyTest:
    """One value of the key passes all the operators."""

    key: str
    operators: tuple[Operator, ...]

    def evaluate(self, facts: Facts) -> bool | None:
        outcome: bool | None = False
        for readings in zip(*[facts.read(self.key, operator.read) for operator in self.operators], strict=True):
            passes: bool | None = True
            for operator, reading in zip(self.operators, readings, strict=True):
                if reading is None:
                    passes = None
                elif not operator.passes(reading):
                    break
            else:
                if passes:
                    return True
                outcome = None
        return outcome


@dataclass(frozen=True, slots=True)
class Presence:
    key: str
    wanted: bool

    def evaluate(self, facts: Facts) -> bool:
        return bool(facts.sent(self.key)) == self.wanted


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"

    def evaluate(self, facts: Facts) -> bool | None:
        outcome = self.part.evaluate(facts)
        return None if outcome is None else not outcome


@dataclass(frozen=True, slots=True)
class Group:
    """`all` or `any`. They differ only in which outcome of one part settles the whole."""

    parts: tuple["Condition", ...]
    is_any: bool

    def evaluate(self, facts: Facts) -> bool | None:
        outcome: bool | None = not self.is_any
        for part in self.parts:
            found = part.evaluate(facts)
            if found is self.is_any:
                return found
            if found is None:
                outcome = None
        return outcome


Condition = KeyTest | Presence | Not | Group
