"""Which insights the bank lists."""

from collections.abc import Sequence

from django.core.cache import cache
from django.db.models import Q, QuerySet
from django.http import QueryDict

from insights.embedding.neighbours import nearest
from insights.models import Insight, Revision, Status
from insights.review.search import having_words, search_text
from teams.models import Project
from teams.paging import MAX_MATCHES

MAX_BY_MEANING = 50
MAX_NEIGHBOURS_FILTERED = 500
LEAST_SIMILARITY = 0.2
MAX_CATEGORIES = 200
CONDITIONS = {
    "none": Q(latest__condition={}),
    "some": ~Q(latest__condition={}),
    "always": Q(latest__always=True),
}
KEY_PREFIX = "key:"


def filter_bank(project: Project, params: QueryDict) -> Sequence[int] | QuerySet[Insight, int]:
    """Primary keys, in the order to show them."""
    text, status, category, origin, condition = (
        search_text(params.get(name, "")) for name in ("q", "status", "category", "origin", "condition")
    )
    wanted = {"status": status, "latest__category": category, "origin": origin}
    insights = project.insights.filter(_condition(condition), **{name: v for name, v in wanted.items() if v})
    narrowed = bool(category or origin or condition)
    if text and params.get("by") == "meaning":
        limit = MAX_NEIGHBOURS_FILTERED if narrowed else MAX_BY_MEANING
        neighbours = nearest(project, text=text, statuses=(status,) if status else tuple(Status.values), limit=limit)
        ranked = [each.insight.pk for each in neighbours if each.similarity >= LEAST_SIMILARITY]
        allowed = set(insights.filter(pk__in=ranked).values_list("pk", flat=True))
        return [pk for pk in ranked if pk in allowed][:MAX_BY_MEANING]
    pks = having_words(insights, text).order_by("-pk").values_list("pk", flat=True)
    return list(pks[:MAX_MATCHES]) if text or narrowed else pks


def _condition(choice: str) -> Q:
    if choice.startswith(KEY_PREFIX):
        # At any depth. Both databases write a JSON key with its quotes and a colon.
        return Q(latest__condition__icontains=f'"{choice.removeprefix(KEY_PREFIX)}":')
    return CONDITIONS.get(choice, Q())


def categories_of(project: Project) -> list[str]:
    """Every category that the project has used. Revisions never change, so each is read once."""
    key = f"categories:{project.pk}:{project.created_at.timestamp()}"
    read_up_to, known = cache.get(key, (0, set()))
    newest = Revision.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    if newest > read_up_to:
        new = Revision.objects.filter(pk__gt=read_up_to, pk__lte=newest, insight__project=project)
        known |= set(new.values_list("category", flat=True).distinct())
        cache.set(key, (newest, known))
    return sorted(known - {""})[:MAX_CATEGORIES]
