"""Finding insights by their words."""

from django.db.models import Q, QuerySet

from insights.models import Insight
from insights.rules.text import clean_text
from teams.searching import has_words

MAX_SEARCH_CHARS = 500
SEARCHED = ("latest__rule", "latest__trigger")


def search_text(typed: str) -> str:
    return clean_text(typed[:MAX_SEARCH_CHARS])


def having_words(insights: QuerySet[Insight], text: str) -> QuerySet[Insight]:
    """Those with every word in their trigger or rule, and the one whose id this is."""
    return insights.filter(has_words(text, SEARCHED) | Q(slug=text)) if text.strip() else insights
