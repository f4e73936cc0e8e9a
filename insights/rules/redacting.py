"""Redaction for what people write into a rule, which may quote a published test value."""

import re
from collections.abc import Iterator
from typing import Any

from insights.rules.conditions import ConditionError, compared_values
from insights.rules.text import clean_json, clean_text
from m2client.redaction import PLACEHOLDER, Redactor
from m2client.steps.values import as_text
from m2client.values import map_strings

# Payment providers publish these for tests.
TEST_CARDS = frozenset(
    "4242424242424242 4111111111111111 4012888888881881 4000056655665556 4000000000000002 4000000000009995 "  # noqa: SIM905
    "4000000000000069 4000000000000127 4000000000000341 4000000000003220 4000002500003155 4000002760003184 "
    "5555555555554444 5105105105105100 5200828282828210 5454545454545454 2223003122003222 378282246310005 "
    "371449635398431 6011111111111117 6011000990139424 30569309025904 3566002020360505 6200000000000005".split()
)
# The values in vendors' own manuals and development images.
PUBLISHED_PASSWORDS = frozenset(
    "postgres guest minioadmin changeme example test dev 123 "  # noqa: SIM905
    "AKIAIOSFODNN7EXAMPLE wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".split()
)
_CARD = re.compile(r"\d{14,16}|\d{4}(?:[ .\xa0-]\d{4}){3}|\d{4}[ .\xa0-]\d{6}[ .\xa0-]\d{4,5}")
# Its placeholders are only counted, so it needs no project's salt.
_FINDER = Redactor(b"", personal=False)


def redacted(written: Any, redactor: Redactor) -> Any:
    if not written or (hidden := redactor.value(written)) == written:
        return written
    published = dict(_published_values(as_text(written), redactor))
    return map_strings(hidden, lambda text: PLACEHOLDER.sub(lambda found: published.get(found[0], found[0]), text))


def _published_values(text: str, redactor: Redactor) -> Iterator[tuple[str, str]]:
    """Each with its placeholder. Only a whole value has that placeholder, so a longer secret stays hidden."""
    for card in _CARD.findall(text):
        if re.sub(r"\D", "", card) in TEST_CARDS:
            yield redactor.text(card), card
    for password in PUBLISHED_PASSWORDS:
        if password in text:
            yield redactor.value({"password": password})["password"], password


def checked_condition(condition: dict[str, Any]) -> dict[str, Any]:
    """The condition as it will be stored. A secret is refused, since a placeholder would change who gets the rule."""
    for key, value, is_whole in compared_values(condition):
        # Part of a key, such as its prefix, is judged by its shape alone.
        if holds_secret({key: clean_text(value)} if is_whole else clean_text(value)):
            raise ConditionError(
                (key,),
                "is compared with what looks like a secret, and a condition is stored as it is written. "
                "Have your agents send a name for it under another key, such as {team: payments}, and test that.",
            )
    return dict(clean_json(condition))


def holds_secret(written: Any) -> bool:
    hidden = redacted(written, _FINDER)
    return hidden != written and as_text(hidden).count("[secret-") > as_text(written).count("[secret-")
