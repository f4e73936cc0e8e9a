"""The step that a model writes for a rule."""

from collections.abc import Sequence
from typing import Any

from extraction.llm.reading.values import without_values
from m2client.steps.validation import StepError, validated


def step_of(written: Any, values: dict[str, str]) -> tuple[dict[str, Any], str]:
    """The valid step, or else none and what is wrong with it. Only a person makes a rule ask or block."""
    if not written or (isinstance(written, dict) and not written.get("at")):
        return {}, ""
    if not isinstance(written, dict):
        return {}, "It must be an object."
    step = {name: written[name] for name in ("at", "tool", "if") if written.get(name)}
    if isinstance(step.get("tool"), str) and "," in step["tool"]:
        step["tool"] = [name.strip() for name in step["tool"].split(",")]
    holds = written.get("then") in ("pause", "ask", "block") and step["at"] in ("before", "finish")
    try:
        step = validated(step | {"then": "pause" if holds else "remind", "early": written.get("early") is True})
    except StepError as mistake:
        return {}, str(mistake)
    if not (step.get("tool") or step.get("if")):
        return {}, 'With neither "tool" nor "if" it would fire all the time.'
    if without_values(step.get("if", ""), values) != step.get("if", ""):
        return {}, "Its expression names a value of one run."
    return step, ""


def step_for_all(steps: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The first step, for a rule that replaces several. It stays in the prompt if any of them was there."""
    first = next(filter(None, steps), {})
    return first | {"early": True} if first and any(not step or "early" in step for step in steps) else first
