"""One question to the model: what it shows, and the prompt that is made of that."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from extraction.llm.protocols.connection import Prompt
from extraction.llm.reading.answers import answer_form, answer_schema
from extraction.llm.reading.data import block, opening
from extraction.llm.reading.excerpts import Excerpt
from extraction.llm.reading.passes import POLICY, REVIEW, Pass
from extraction.llm.reading.tokens import count_tokens
from extraction.proposal import Citation

# How much of an unusable answer is shown back to the model.
ECHO_TOKENS = 100
REPAIR_TOKENS = ECHO_TOKENS + 80
# What a chat template adds around each message.
TURN_TOKENS = 8
TAG_TOKENS = 60
# A smaller prompt has no room to explain steps, and its model would hardly write one.
MIN_TOKENS_FOR_STEPS = 6000
MAX_KNOWN_RULES_TOKENS = 1500
# A policy touches on many subjects.
POLICY_KNOWN_RULES_TOKENS = 5000
MAX_BRIEFING_TOKENS = 5000


@dataclass(frozen=True)
class Call:
    reading: Pass
    excerpts: Sequence[Excerpt] = ()
    # Further lines of data, by the tag that they stand in.
    blocks: dict[str, list[str]] = field(default_factory=dict)
    # The agent's instructions or the policy, whose figures a rule may repeat.
    told: str = ""

    @property
    def lettered(self) -> dict[str, Excerpt]:
        return dict(zip(ascii_uppercase, self.excerpts, strict=False))

    def contexts_of(self, citations: Sequence[Citation]) -> list[dict[str, Any]]:
        cited = {each.trajectory_id for each in citations}
        return [each.run.context for each in self.excerpts if each.trajectory_id in cited]

    def prompt(self, known_rules: Sequence[str] = ()) -> Prompt:
        logs = [excerpt.render(letter) for letter, excerpt in self.lettered.items()]
        data = "".join(map(block, ["known_rules", *self.blocks, "logs"], [known_rules, *self.blocks.values(), logs]))
        schema = answer_schema(self.reading)
        # Last, because small models follow best what they have just read, and some servers ignore the schema.
        form = f"Now answer with JSON only, in this form:\n{json.dumps(answer_form(schema))}"
        return Prompt(self.reading.instructions, (f"{data}\n{form}",), schema)


@dataclass(frozen=True)
class Room:
    """How a pass shares out the tokens of a prompt."""

    whole: Pass
    prompt_tokens: int

    @cached_property
    def reading(self) -> Pass:
        if self.prompt_tokens >= MIN_TOKENS_FOR_STEPS or self.whole in (POLICY, REVIEW):
            return self.whole
        return replace(self.whole, fields=tuple(name for name in self.whole.fields if name != "step"))

    @cached_property
    def data(self) -> int:
        return self.prompt_tokens - prompt_tokens(Call(self.reading).prompt()) - TAG_TOKENS - REPAIR_TOKENS

    @property
    def known_rules(self) -> int:
        if self.whole is POLICY:
            return min(self.data // 5, POLICY_KNOWN_RULES_TOKENS)
        return min(self.data // 7, MAX_KNOWN_RULES_TOKENS) if "same_as" in self.whole.fields else 0

    @property
    def briefing(self) -> int:
        return min(self.data // 4, MAX_BRIEFING_TOKENS)

    @property
    def logs(self) -> int:
        """What is left at the least."""
        return self.data - self.known_rules - self.briefing


def repair_prompt(prompt: Prompt, answer: str, mistake: str) -> Prompt:
    request = f"That answer cannot be used: {mistake}. Keep it short, and answer with JSON only, in the form above."
    return replace(prompt, turns=(*prompt.turns, opening(answer, ECHO_TOKENS).strip() or "(nothing)", request))


def prompt_tokens(prompt: Prompt) -> int:
    return sum(count_tokens(text) + TURN_TOKENS for text in (prompt.system, *prompt.turns))
