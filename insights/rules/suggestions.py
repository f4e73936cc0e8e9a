"""The parts of a helpful refusal: where the mistake is, and what was probably meant."""

from collections.abc import Iterable
from difflib import get_close_matches

from insights.rules.limits import MAX_KEY_CHARS
from insights.rules.text import clean_text

Place = tuple[str | int, ...]


def spell_place(place: Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{clean_text(step[:MAX_KEY_CHARS])}" for step in place)
    return "".join(steps).removeprefix(".")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word[:MAX_KEY_CHARS].casefold(), spellings, n=1)
    return f" Did you mean “{spellings[close[0]]}”?" if close else ""
