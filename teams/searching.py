"""What a search box means, on either database."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from django.db.models import Q

MAX_SEARCH_WORDS = 12


def has_words(text: str, fields: Sequence[str]) -> Q:
    """Every word is in one of the fields, in any order."""
    return Q(*(_has_word(word, fields) for word in text.split()[:MAX_SEARCH_WORDS]))


def _has_word(word: str, fields: Sequence[str]) -> Q:
    # SQLite ignores letter case in ASCII only.
    spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    return reduce(or_, (Q(**{f"{field}__icontains": each}) for field in fields for each in spellings))
