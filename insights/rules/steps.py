"""What a rule's `step` means, for people and for experiments. `m2client.steps` evaluates it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from more_itertools import always_iterable

from m2client.steps.rules import ADVICE
from m2client.steps.syntax import Syntax

_MOMENTS = {
    "before": "before a call to {tools}",
    "after": "after a call to {tools}",
    "error": "when a call to {tools} fails",
    "finish": "when the agent is about to finish",
}
_ACTIONS = {"remind": "Reminds the agent", "pause": "Pauses the agent", "ask": "Asks a person"}
_QUOTED = re.compile(r"""([rRbB]{0,2}("{3}|'{3}|["']))(.*)\2""", re.S)
_COMPARING = {"==", "!=", "in", "[", "]", "(", ")", ",", ".", "contains", "startsWith", "endsWith"}


def is_binding(step: Mapping[str, Any]) -> bool:
    """Whether it asks or blocks, which no experiment may withhold."""
    return bool(step) and step["then"] not in ADVICE


def describe_moment(step: Mapping[str, Any]) -> str:
    """The step without its expression, such as "Blocks a call to refund"."""
    tools = " or ".join(always_iterable(step.get("tool"))) or "any tool"
    if step["then"] == "block":
        return f"Blocks a call to {tools}"
    return f"{_ACTIONS[step['then']]} {_MOMENTS[step['at']].format(tools=tools)}"


def describe_step(step: Mapping[str, Any]) -> str:
    words = f"{describe_moment(step)}, if {step['if']}" if "if" in step else describe_moment(step)
    return f"{words} (also given early)" if "early" in step else words


def with_values(step: Mapping[str, Any], change: Callable[[str, str, bool], str]) -> dict[str, Any]:
    """The step with each text, number and comment of its expression changed, and its syntax left whole.

    `change` gets the value, the name of the field that it is compared with, and whether it stands in quotes.
    """
    if "if" not in step:
        return dict(step)
    syntax, parts, end = Syntax(step["if"]), [], 0
    for place, (start, stop) in enumerate(syntax.spans):
        token = syntax[place]
        if quoted := _QUOTED.fullmatch(token):
            token = quoted[1] + change(quoted[3], _compared_field(syntax, place), True) + quoted[2]
        elif token.isdigit():
            token = change(token, _compared_field(syntax, place), False)
        # What lies between two tokens is blank or a comment.
        parts += [change(syntax.source[end:start], "", True), token]
        end = stop
    return {**step, "if": "".join([*parts, change(syntax.source[end:], "", True)])}


def _compared_field(syntax: Syntax, place: int) -> str:
    """`user` for the 7 in `args.user in [5, 7]`, in `args["user"] == 7` and in `7 == args.user`."""
    if syntax[place + 1] in ("==", "!=") and syntax[place + 2].isidentifier():
        places = reversed(syntax.value_at(place + 2))
    elif syntax.is_index(place - 1):
        return ""
    else:
        places = reversed(range(place))
    for each in places:
        token = syntax[each]
        if quoted := _QUOTED.fullmatch(token):
            if syntax.is_index(each - 1):
                return quoted[3]
        elif token not in _COMPARING and not token.isdigit():
            return token if token.isidentifier() else ""
    return ""
