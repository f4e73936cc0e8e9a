"""Checks a rule's `step` when it is saved, and names the place and the cause of a mistake."""

import difflib
import math
import re
from typing import Any, get_args

from m2client.steps.expressions import FUNCTIONS, VARIABLES, Expression, Unevaluable, activation, compiled
from m2client.steps.history import CALL_FIELDS, History
from m2client.steps.rules import ACTIONS_AT, At, Then
from m2client.steps.syntax import Syntax

KEYS = ("at", "tool", "if", "then", "early")
MAX_TOOLS = 50
MAX_TOOL_CHARS = 200
MAX_EXPRESSION_CHARS = 2000
# CEL itself stops after 10,000 turns of all loops together. This bounds how large a value a turn can build.
MAX_GROWTH = 64

_TEXT_BUILDERS = {"replace", "format", "join"}
_UNKNOWN_AT: dict[At, set[str]] = {
    "before": {"result", "data", "reply"},
    "after": {"reply"},
    "error": {"reply"},
    "finish": {"tool", "args", "result", "data", "commands", "path"},
}
_REPORT = re.compile(r"<input>:(-?\d+):(-?\d+): (.*)")
_UNDECLARED = re.compile(r"undeclared reference to '(\w+)")
_NO_OVERLOAD = re.compile(r"found no matching overload for '[_@]?(.+?)_?' applied to '(.*)'")


class StepError(ValueError):
    """`place` is the key of the step that is wrong, if it is one key."""

    def __init__(self, message: str, *place: str) -> None:
        super().__init__(": ".join([*place, message]))
        self.message, self.place = message, place


def validated(step: Any) -> dict[str, Any]:
    """The step as it is stored: with `at` and `then`, and with the other keys only where they say something."""
    if not isinstance(step, dict):
        raise StepError("a step is a mapping with the keys at, tool, if, then and early.")
    for key in step:
        if key not in KEYS:
            raise StepError(f"unknown key {key!r}; a step has at, tool, if, then and early.")
    at: At = _choice(step.get("at"), get_args(At), "at")
    then = _choice(step.get("then") or "remind", get_args(Then), "then")
    if then not in ACTIONS_AT[at]:
        raise StepError(f"a rule at {at!r} can only {' or '.join(ACTIONS_AT[at])}.", "then")
    if not isinstance(early := step.get("early"), bool | None):
        raise StepError("must be true or false.", "early")
    stored = {"at": at, "tool": _tools(step.get("tool"), at), "if": _expression(step.get("if"), at), "then": then}
    return {key: value for key, value in (stored | {"early": early}).items() if value}


def _choice(value: Any, choices: tuple[Any, ...], key: str) -> Any:
    if not isinstance(value, str) or (chosen := value.strip().lower()) not in choices:
        raise StepError(f"must be {', '.join(choices[:-1])} or {choices[-1]}.", key)
    return chosen


def _tools(value: Any, at: At) -> str | list[str]:
    names = [] if value in (None, "") else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name.strip() and name.strip().isprintable() for name in names):
        raise StepError("must be a tool's name, a glob such as update_*, or a list of them.", "tool")
    if len(names) > MAX_TOOLS or any(len(name) > MAX_TOOL_CHARS for name in names):
        raise StepError(f"may name {MAX_TOOLS} tools of {MAX_TOOL_CHARS} characters each.", "tool")
    if names and at == "finish":
        raise StepError("there is no call at the finish. Test earlier ones with `calls` in the expression.", "tool")
    names = list(dict.fromkeys(name.strip() for name in names))
    return names[0] if len(names) == 1 else names


def _expression(value: Any, at: At) -> str:
    # YAML reads `if: true` as a boolean.
    source = str(value).lower() if isinstance(value, bool) else "" if value is None else value
    if not isinstance(source, str):
        raise StepError("must be a CEL expression, written as text.", "if")
    if not (source := source.strip().replace("\r\n", "\n")):
        return ""
    if len(source) > MAX_EXPRESSION_CHARS:
        raise StepError(f"may have {MAX_EXPRESSION_CHARS:,} characters.", "if")
    if not "".join(source.split()).isprintable():
        raise StepError("holds an invisible character.", "if")
    try:
        expression = compiled(source)
    except RuntimeError as error:
        raise StepError(_explained(str(error), source), "if") from None
    if expression.return_type not in ("BOOL", "DYN"):
        raise StepError(f"must be true or false, but it gives a {expression.return_type.lower()}.", "if")
    for place, cause in _mistakes(expression, at):
        offset = expression.syntax.spans[place][0]
        line, column = source.count("\n", 0, offset) + 1, offset - source.rfind("\n", 0, offset)
        raise StepError(_placed(source, line, column, cause), "if")
    if _growth(expression.syntax) > MAX_GROWTH:
        raise StepError("builds too large a value. Use fewer `+` signs and fewer lists made of variables.", "if")
    return source


def _placed(source: str, line: int, column: int, cause: str) -> str:
    place = f"line {line}, column {column}" if "\n" in source else f"column {column}"
    return f"at {place}, {cause}" if column > 0 else cause


def _explained(report: str, source: str) -> str:
    if not (found := _REPORT.search(report)):
        return report
    line, column, cause = int(found[1]), int(found[2]), found[3]
    if unknown := _UNDECLARED.match(cause):
        # CEL points at the last part of a dotted name.
        start = source.split("\n")[line - 1].rfind(unknown[1], 0, column + len(unknown[1]))
        column = start + 1 if start >= 0 else column
        cause = f"{unknown[1]!r} is not a known name.{_suggestion(unknown[1], [*VARIABLES, *FUNCTIONS])}"
    elif mismatch := _NO_OVERLOAD.match(cause):
        cause = f"{mismatch[1]} does not take {mismatch[2]}."
    else:
        cause = f"{cause.replace('Syntax error: ', 'the syntax is wrong: ').replace('<EOF>', 'the end')}."
    return _placed(source, line, column, cause)


def _suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1, cutoff=0.55)
    return f" Did you mean {close[0]!r}?" if close else ""


def _mistakes(expression: Expression, at: At) -> list[tuple[int, str]]:
    """What compiles, but could never be evaluated."""
    syntax = expression.syntax
    found = [
        (place, f"{syntax[place]!r} is not known at {at!r}.")
        for place in syntax.names()
        if syntax[place] in _UNKNOWN_AT[at] and not syntax.is_bound(place)
    ]
    for macro in syntax.macros:
        for place in syntax.names(macro.body) if syntax[macro.place - 2] == "calls" else ():
            field = syntax[place + 2]
            if syntax[place] == macro.variable and syntax[place + 1] == "." and field not in CALL_FIELDS:
                found.append((place + 2, f"a call has no {field!r}, only {', '.join(CALL_FIELDS)}."))
    for place, token in enumerate(syntax.tokens):
        if syntax[place - 1] + syntax[place + 1] != ".(":
            continue
        if token in _TEXT_BUILDERS:
            found.append((place, f"{token} is not offered, since its cost has no bound. Use matches or contains."))
        elif token == "matches" and syntax[place + 2].endswith(("'", '"')) and syntax[place + 3] == ")":
            try:
                compiled(f'"".matches({syntax[place + 2]})').value(activation({}), History())
            except Unevaluable as error:
                found.append((place + 2, f"{error}."))
    return sorted(found)


def _growth(syntax: Syntax) -> int:
    """Return an upper bound on how many times larger than its inputs a value can grow.

    Growth compounds only through loop variables, since nothing else can name a computed value.
    """
    factors = [syntax.tokens.count("+") + 1]
    for macro in syntax.macros:
        built = [place for place in macro.body if syntax[place] in ("+", "[", "{") and not syntax.is_index(place)]
        if any(syntax[place] == "+" or any(syntax.names(range(place, syntax.closing[place]))) for place in built):
            factors.append(max(1, sum(syntax[place] == macro.variable for place in syntax.names(macro.body))))
    return math.prod(factors)
