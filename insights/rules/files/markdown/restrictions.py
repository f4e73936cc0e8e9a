"""Headings and lead-ins that reverse what follows. Under "Never" or "Ask first", "Deploy on Fridays" is no order."""

import re

from insights.rules.files.markdown.instructions import plain

_FORBIDS = re.compile(
    r"\b(?:never|don'?ts?(?! repeat yourself)|do not|"
    r"(?:must|should|shall|may|can|will) ?not|(?:must|should|ca|wo)n't|not to|avoid(?:ed)?"
    r"|refrain|stay away|under no|forbidden|prohibit(?:ed|ions)|banned|disallowed|discouraged|unacceptable|off.limits"
    r"|not (?:allowed|permitted|acceptable|ok|okay)|out of scope|anti-?patterns?|(?:common|typical) mistakes|red lines"
    r"|hard no|no-(?:go|no)s?)\b|^\W*(?:no|not|none|bad|wrong|incorrect)(?![\w-])|[❌🚫⛔✗]",
    re.IGNORECASE,
)
_CONSENT = "(?:approval|permission|confirmation|consent|sign-?off|authori[sz]ation)"
_ASKS = re.compile(
    r"\b(?:(?:ask|check|confirm)(?: \w+){0,3} (?:first|before)|(?:check|confirm) with|(?:when to|stop and|always) ask"
    rf"|(?:requir\w+|need\w*|with|without|get|seek|after|ask for)(?: [\w']+){{0,3}} {_CONSENT}"
    rf"|{_CONSENT} (?:is )?(?:required|needed|first)"
    r"|(?:unless|only (?:if|when))(?: \w+){0,3} (?:asked|asks|told|requested))\b"
    r"|^\W*ask\W*$",
    re.IGNORECASE,
)
_ALLOWS = re.compile(
    r"\W*(?:(?:always|do|what to do)(?: do)?(?: this)?(?: instead)?|do'?s|instead|allowed|permitted|good|better"
    r"|correct|prefer(?:red)?|recommended|alternatives?|exceptions?|(?:the )?(?:fix|solution))\W*",
    re.IGNORECASE,
)
_BOTH = re.compile(r"\b(?:do'?s?|always|allowed|good|patterns|practices) ?(?:and|&|/|vs\.?) ", re.IGNORECASE)
_POINTS_AHEAD = re.compile(r"\b(?:following|these|below|as follows)\b|\b(?:do|of) this\W*$", re.IGNORECASE)
_SAYS_IT_ITSELF = re.compile(r"\W*(?:do not|don't|never|avoid|no) ", re.IGNORECASE)
_UNFINISHED = re.compile(
    r":$|^\W*(?:never|do not|don't|avoid|ask first)\W*$"
    r"|\b(?:the following(?: [a-z]+)?|below|these(?: things)?)(?:\W*$| (?:are|is|needs?|requires?|without|unless)\b)",
    re.IGNORECASE,
)


def restricts(title: str) -> bool:
    prose = plain(title)
    # "Do's and don'ts" says nothing of a bullet, unlike "Forbidden patterns and habits".
    if both := _BOTH.search(prose):
        prose = prose[: both.end()]
    return bool(_FORBIDS.search(prose) or _ASKS.search(prose))


def allows(title: str) -> bool:
    """Such as "Instead", below a heading that restricts."""
    return bool(_ALLOWS.fullmatch(plain(title)))


def points_ahead(text: str) -> bool:
    return bool(_POINTS_AHEAD.search(plain(text)))


def restricts_what_follows(text: str) -> bool:
    """Unlike "Never force-push.", which is complete."""
    last = re.split(r"(?<=[.!?])\s", plain(text))[-1]
    return restricts(last) and not re.search(r"(?i)\bsee\b", last) and bool(_UNFINISHED.search(last))


def with_restriction(restriction: str, text: str) -> str:
    if not restriction or _SAYS_IT_ITSELF.match(plain(text)):
        return text
    # A code block or a list has to start its line.
    return restriction.rstrip(".:! ") + (":\n" if text.startswith(("```", "~~~", "|", "- ", "1. ")) else ": ") + text
