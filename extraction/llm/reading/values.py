"""Takes one run's values out of a wording. Small models copy them, whatever they are told."""

import re
from collections.abc import Iterator
from typing import Any

from extraction.llm.reading.calls import Call
from m2client.redaction import PLACEHOLDER

_TOKEN = re.compile(PLACEHOLDER.pattern + r"|\w(?:[\w-]{0,100}\w)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A long number, a name that ends in a number (gift_card_7504), or a code in capitals and digits (ZFA04Y).
# Ports, versions and names such as utf-8 and sha256 are none of these.
_ID = re.compile(r"\d{5}|[_-]\d{3}|^(?=.*\d)(?=.*[A-Z])[A-Z\d]{6,}$")
# An HTTP status names a kind of failure, and is no task's answer.
_STATUS = re.compile(
    r"\b(?:(?:error|status|HTTP|code):? [45]\d\d|[45]\d\d\W{1,3}(?:error|page|not found|forbidden))\b", re.I
)


def values_of(call: Call) -> dict[str, str]:
    """The ids and dates in the runs' calls, and their tasks' answers, each with a name for what it is."""
    told = set(_tokens(" ".join([call.told, *call.blocks.get("agent", ())])))
    names: dict[str, str] = {}
    for excerpt in call.excerpts:
        steps = [excerpt.run.steps[index] for index in excerpt.lines]
        named = [pair for step in steps for pair in _named_texts("id", step.arguments)]
        # A code in an error message (TS2345) names a kind of failure, and belongs in a rule.
        named += [("id", step.observation) for step in steps if step.observation[:1] in ("{", "[") and not step.error]
        expected = [pair for each in excerpt.run.expected or () for pair in _named_texts("id", each.get("arguments"))]
        for name, text in (*named, *expected):
            for token in _tokens(text):
                if _DATE.match(token):
                    if token not in told:
                        names.setdefault(token, "date")
                elif _ID.search(token):
                    names.setdefault(token, name if token == text.lstrip("#") else "id")
        # A word in small letters is one of a tool's choices, such as one_way. A sentence is no value.
        answers = [(name, token) for name, text in expected if text.count(" ") < 3 for token in _tokens(text)]
        closing = excerpt.run.steps[-1].text if excerpt.site else ""
        figures = filter(str.isdecimal, _tokens(_STATUS.sub("", f"{excerpt.run.feedback} {closing}")))
        answers += [("number", token) for token in figures]
        for name, token in answers:
            if len(token) > 1 and not token.islower() and token not in told:
                names.setdefault(token, name)
    return names


def _tokens(text: str) -> Iterator[str]:
    return (found[0] for found in _TOKEN.finditer(text))


def without_values(text: str, names: dict[str, str]) -> str:
    def replace(token: re.Match[str]) -> str:
        name = token[1] or names.get(token[0])
        return f"<{name}>" if name else token[0]

    return _TOKEN.sub(replace, text)


def _named_texts(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named_texts(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _named_texts(name, item)
    elif value is not None:
        yield name, str(value)
