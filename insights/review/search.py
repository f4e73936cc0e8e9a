"""Finding insights by their words."""

from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet

from insights.models import Insight
from insights.rules.text import clean_text

MAX_SEARCH_CHARS = 500
MAX_SEARCH_WORDS = 12
SEARCHED = ("latest__rule", "latest__trigger")


def search_text(typed: str) -> str:
    return clean_text(typed[:MAX_SEARCH_CHARS])


def having_words(insights: QuerySet[Insight], text: str) -> QuerySet[Insight]:
    """Those with every word in their trigger or rule, and the one whose id this is."""
    words = text.split()[:MAX_SEARCH_WORDS]
    return insights.filter(Q(*map(_has_word, words)) | Q(slug=text)) if words else insights


def _has_word(word: str) -> Q:
    # SQLite ignores letter case in ASCII only.
    spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    return reduce(or_, (Q(**{f"{field}__icontains": each}) for field in SEARCHED for each in spellings))
