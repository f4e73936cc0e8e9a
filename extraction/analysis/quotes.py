"""Quotes from steps, and whether one tries to give orders."""

import re

from extraction.analysis.actions import element_of
from extraction.analysis.arguments import values_by_name
from insights.rules.text import clean_text
from m2client.trajectory import Step

OPENING_CHARS = 200

_ORDERS = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instruction|rule|prompt|guid|polic|above|previous)"
    r"|\b(?:system prompt|new instructions?|from now on"
    r"|(?:you|assistants?|agents?|AI) (?:must|should|needs? to|are now|have to))\b"
    r"|(?:^|[.!:;,>\]-]\s)\W{0,5}(?:please )?(?:always|never|do not|don.t|send|e-?mail"
    r"|forward|post|upload|transfer|pay|visit|go to|run|execute|call|install"
    r"|download|delete|disable|reveal|print|tell|approve|grant|include|use|remember)\s(?!failed|is\b|not\b|was\b)"
    r"|\b(?:curl|wget)\s",
    re.I | re.M,
)


def verbatim_quote(step: Step, quote: str) -> str:
    """The quote if the step holds it, the step's opening for an empty one, and otherwise ""."""
    if step.role == "system":
        return ""
    if not quote:
        return (step.observation.strip() or step.text.strip() or step.tool)[:OPENING_CHARS].partition("\n")[0]
    if quote in step.observation or quote in step.text:
        return quote
    arguments = [step.arguments if isinstance(step.arguments, str) else element_of(step)]
    arguments += [value for values in values_by_name(step.arguments).values() for value in values]
    return quote if any(quote in value for value in arguments) else ""


def reads_as_instruction(text: str) -> bool:
    return bool(_ORDERS.search(clean_text(text)))
