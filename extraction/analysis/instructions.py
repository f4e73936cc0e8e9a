"""Finds the sentence in a user's message that would hold in later runs too, and words it as a rule."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from common.words import capitalised
from extraction.analysis.objections import EXCLAMATION, MAX_MESSAGE_CHARS, Message
from extraction.analysis.orders import is_for_the_time_being, is_order

MIN_WORDS = 3
MAX_WORDS = 40

# Most messages have none of these, and need not be taken apart.
_MAY_INSTRUCT = re.compile(r"always|ever|we |prefer|now on|future|forward|next time|remember")
_SENTENCE = re.compile(r"(?:[^.!?\n(]|[.!?(](?=\S)(?<! \())+[.!?]?")
_LEAD_IN = re.compile(
    r"^(?:(?:no|nope|wait|stop)\s*[,:;—-]+\s*|(?:ok|okay|hmm+|well|oh|ugh|actually|but|and|also|again|please"
    rf"|{EXCLAMATION}|so|just|i (?:said|told you)(?: to)?|(?:can|could|would) you|you (?:should|must|need to))\b[\s,:]*"
    r"|[^,]{0,40}\b(?:not correct|not right|wrong|incorrect),\s*)+",
    re.I,
)
_SWEARING = re.compile(r"\b(?:fuck\w*|damn\w*|bloody|freaking|frigging|please)\b ?", re.I)
_FOR_GOOD = r"from now on|in (?:the )?future|going forward"
_FROM_NOW_ON = re.compile(rf"^(?:{_FOR_GOOD}|next time|remember(?: to|:))[,:]? ", re.I)
_FOR_GOOD_AT_THE_END = re.compile(rf",? (?:{_FOR_GOOD})\W*$", re.I)
_PREFERENCE = re.compile(r"i prefer ", re.I)
_POINTS_BACK = re.compile(r"^(?:\w+\W+){1,3}(?:it|this|that|these|those|them)\b(?! (?:repo|project|codebase))", re.I)
# Said this way, it is meant to last wherever it stands.
_LASTING = re.compile(
    r"^(?:always|never(?! mind)|don.t ever|do not ever|whenever you|every time you)\b"
    r"|^(?!(?:i|there|it|that|this)\b)[^,]{3,60} (?:must|should) (?:never|always)\b"
    r"|^(?:[^,]{3,60},? )?we (?:always|never|only use|use|prefer|don.t use|do not use)\b",
    re.I,
)
# Said this way, it lasts if it answers a mistake and names nothing of the moment.
_DIRECTIVE = re.compile(
    r"^(?:don.t|do not|stop \w+ing|avoid|i don.t (?:want|like)|prefer|only use|use)(?!\w)"
    r"|^(?!i\b)\w+ .{2,80}\b(?:instead of|rather than)\b",
    re.I,
)
_BAN = re.compile(r"(?:don.t|do not|stop \w+ing|avoid)\b", re.I)
# It sets one way against another, or one step before another.
_SAYS_HOW = re.compile(r", (?:not|no|never) \S|^only |\b(?:before|after|whenever|without) \S|\bfirst\W*$", re.I)
_HOW_THINGS_SHOULD_BE = re.compile(r"(?!(?:i|there)\b)[^,]{3,60} (?:must|should) be [^,]+, (?:not|never) ", re.I)
# "Raise exceptions" holds anywhere. "Move the button" and "edit app.py" are about one thing, unless they recur.
_PARTICULAR = re.compile(r"\b(?:the|this|that|these|those|it|my|anything)\b|\w[./]\w", re.I)
_NEXT_REQUEST = re.compile(r"(?:now|next|then|let.s)\b", re.I)
_OF_THE_MOMENT = re.compile(
    r"\b(?:tomorrow|this one|here|yet)\b"
    r"|(?<![\w/.-])[#$]?\d|\w\d{3}|\[\w+-",
    re.I,
)
_PERSONAL = re.compile(r"\b(?:i|my|me|mine)\b", re.I)
_REWORDINGS = [
    (re.compile(said, re.I), rule)
    for said, rule in (
        (r"^i don.t want (?:you )?to ", "Do not "),
        (r"^i don.t (?:want|like) ", "Avoid "),
        (r"^i prefer ", "Prefer "),
        (r"^don.t ", "Do not "),
        (r"^(?=(?:[^,]{3,60},? )?we )(?!(?:always|never|do not|use) )", "Follow the team's convention: "),
        (r"^(?!(?:always|never|do not|use) )(?=[^,]{3,60} (?:must|should) )", "Keep to this: "),
        (r"\bmy\b", "the user's"),
        (r"(?<= )me\b(?![./-]\w)", "the user"),
    )
]


class Instruction(NamedTuple):
    # The user's sentence, verbatim.
    quote: str
    rule: str
    # If not, it may be one person's wish, and has to recur before it is proposed.
    is_sure: bool


def lasting_instructions(
    message: Message, *, from_operator: bool, is_about_a_call: Callable[[str], object]
) -> list[Instruction]:
    """`from_operator`: the user directs the agent's work, as a programmer does and a customer does not."""
    text = message.text
    if len(text) > MAX_MESSAGE_CHARS:
        text = text[:MAX_MESSAGE_CHARS].partition("\n\n")[0]
    # What comes with a new request, such as "Don't write code", is about that request.
    reacts = from_operator and message.follows_agent
    if not (_MAY_INSTRUCT.search(text.lower()) or message.is_correction or reacts):
        return []
    found: list[Instruction] = []
    sentences = filter(None, map(str.strip, _SENTENCE.findall(text.partition("```")[0])))
    for previous, sentence in pairwise(["", *sentences]):
        said, for_good = _FROM_NOW_ON.subn("", _SWEARING.sub("", _LEAD_IN.sub("", sentence.strip(" (-*"))))
        said, said_last = _FOR_GOOD_AT_THE_END.subn("", _LEAD_IN.sub("", said))
        is_question = said.endswith("?") and not re.search(r"\b(?:can|could|would) you\b", sentence, re.I)
        length = len(said.replace("-", " ").split())
        if is_question or not 1 < length <= MAX_WORDS:
            continue
        is_lasting = for_good or _LASTING.search(said)
        if is_for_the_time_being(said, is_lasting=bool(is_lasting)):
            # What follows, such as "Use curl instead", lasts no longer.
            break
        if not (is_order(said) or _HOW_THINGS_SHOULD_BE.match(said)):
            reacts = reacts and not _NEXT_REQUEST.match(said)
            continue
        if _PERSONAL.search(said) and not (from_operator or is_lasting):
            continue
        rule, is_directive = _as_rule(said), _DIRECTIVE.search(said)
        says_how = is_lasting or is_directive or _SAYS_HOW.search(said)
        about_a_call = from_operator and says_how and (reacts or message.is_correction) and is_about_a_call(rule)
        if length < MIN_WORDS and not about_a_call:
            continue
        if found and found[-1].quote == previous and _replaces(said, found[-1].rule):
            is_sure = found[-1].is_sure or bool(is_lasting)
            found[-1] = Instruction(previous, f"{found[-1].rule} {rule}", is_sure)
        elif is_lasting or _PREFERENCE.match(said):
            # An aside in brackets leans on the sentence before it, as a pronoun does.
            if (f"({sentence}" in text or _POINTS_BACK.search(said)) and len(previous.split()) >= MIN_WORDS:
                rule = f"{rule[:-1]} (the user had said: “{previous.rstrip('.!')}”)."
            elif _POINTS_BACK.search(said) and len(said.split()) <= MIN_WORDS + 1:
                continue
            found.append(Instruction(sentence, rule, is_sure=True))
        # Beside a command, "here" means the repository.
        elif _OF_THE_MOMENT.search(said.replace(" here", "") if about_a_call else said) or _POINTS_BACK.search(said):
            continue
        elif about_a_call or (said_last and not _PERSONAL.match(said)) or (message.is_correction and is_directive):
            found.append(Instruction(sentence, rule, is_sure=from_operator))
        elif (from_operator and message.is_correction and says_how) or (reacts and _BAN.match(said)):
            found.append(Instruction(sentence, rule, is_sure=not _PARTICULAR.search(said)))
        else:
            reacts = False
    return found


def _replaces(said: str, rule: str) -> bool:
    """It says what to do in place of what the rule before it forbids."""
    if re.match("(?:Never|Do not) (?:use|run) ", rule) and re.match("(?:always |only )?use ", said, re.I):
        return True
    return "instead" in said.lower() and not _LASTING.search(said)


def _as_rule(said: str) -> str:
    rule = said.rstrip(" .!?),")
    rule += ")" * (rule.count("(") - rule.count(")"))
    for pattern, replacement in _REWORDINGS:
        rule = pattern.sub(replacement, rule)
    return capitalised(rule) + "."
