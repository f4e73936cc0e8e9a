"""A rule's step as the form holds it: its checks as rows, or as CEL where rows cannot say them."""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from django.http import QueryDict

from common.words import capitalised
from console.forms.checks import Check, as_checks, joined
from m2client.steps.rules import At
from m2client.steps.validation import StepError, validated

MAX_CHECKS = 50
MOMENTS: dict[At, str] = {
    "before": "Before a call",
    "after": "After its result",
    "error": "On its error",
    "finish": "At the finish",
}
ACTIONS = {
    "remind": ("Remind", "The agent reads the rule, and goes ahead."),
    "pause": ("Pause", "The agent is held once. It reads the rule, and may then go ahead."),
    "ask": ("Ask", "A person decides. With nobody to ask, the call is refused."),
    "block": ("Block", "The call is refused, with the rule as the reason."),
}
_PLACE = re.compile(r"at (?:line (\d+), )?column (\d+), ")


class Mistake(NamedTuple):
    message: str
    # The expression before the mistake, at it and after it.
    around: tuple[str, ...] = ()


@dataclass(frozen=True)
class StepDraft:
    at: str = "before"
    tools: str = ""
    then: str = "remind"
    checks: tuple[Check, ...] = ()
    match: str = "all"
    # Set while the checks are edited as CEL.
    text: str | None = None
    early: bool = False

    @classmethod
    def posted(cls, data: QueryDict) -> "StepDraft":
        at, tools, then = (str(data.get(f"step_{name}", "")).strip() for name in ("at", "tool", "then"))
        draft = cls(at, tools, then, early="step_early" in data)
        if "step_text" in data:
            return replace(draft, text=str(data["step_text"]).replace("\r\n", "\n").strip())
        columns = [map(str.strip, data.getlist(f"check_{name}")) for name in Check._fields]
        checks = (Check(*cells) for cells in zip_longest(*columns, fillvalue=""))
        match = "any" if data.get("check_match") == "any" else "all"
        return replace(draft, checks=tuple(each for each in checks if each.field or each.value), match=match)

    @classmethod
    def of(cls, step: dict[str, Any]) -> "StepDraft":
        tools = step.get("tool", "")
        draft = cls(step.get("at", "before"), tools if isinstance(tools, str) else ", ".join(tools))
        return replace(draft, then=step.get("then", "remind"), early="early" in step)._saying(step.get("if", ""))

    def _saying(self, expression: str) -> "StepDraft":
        if (found := as_checks(expression)) and len(found[0]) <= MAX_CHECKS:
            return replace(self, checks=found[0], match=found[1], text=None)
        return replace(self, text=expression)

    def switched(self) -> "StepDraft":
        """Rows as CEL, or CEL as rows if they can say it. Raises StepError."""
        expression = self.step().get("if", "")
        return replace(self, checks=(), text=expression) if self.text is None else self._saying(expression)

    def step(self) -> dict[str, Any]:
        """Raises StepError."""
        # The form hides the tool at the finish, and keeps it in case the author goes back.
        tools = [] if self.at == "finish" else [name for name in self.tools.split(",") if name.strip()]
        moment = validated({"at": self.at, "tool": tools, "then": self.then, "early": self.early})
        if len(self.checks) > MAX_CHECKS:
            raise StepError(f"A step has at most {MAX_CHECKS} checks.")
        for number, check in enumerate(self.checks, 1):
            try:
                validated(moment | {"if": check.expression()})
            except StepError as error:
                name = f"{check.field} {check.phrase}".strip()
                raise StepError(f"Check {number}, “{name}”: {_PLACE.sub('', error.message)}") from error
        return validated(moment | {"if": joined(self.checks, self.match) if self.text is None else self.text})

    def mistake(self, error: StepError) -> Mistake:
        message = capitalised(error.message)
        if not (self.text and (place := _PLACE.match(error.message))):
            return Mistake(str(error) if error.place else message)
        earlier_lines = self.text.split("\n")[: int(place[1] or 1) - 1]
        start = sum(len(line) + 1 for line in earlier_lines) + int(place[2]) - 1
        word = re.match(r"\w+|.?", self.text[start:], re.S)
        end = start + (word.end() if word else 0)
        return Mistake(message, (self.text[:start], self.text[start:end] or " ", self.text[end:]))
