from django.http import HttpResponse
from django.shortcuts import redirect, render

from insights.access import insights_of
from insights.actions.deciding import Collision
from insights.actions.merging import MAX_MERGED_AT_ONCE, merge_insights
from insights.embedding.neighbours import nearest
from insights.models import STANDING, Evidence, Insight
from insights.review.editing import warn_about
from insights.review.forms.merge import MergeForm
from insights.review.forms.refs import read_ref
from insights.review.outcomes import announce
from insights.review.related import Relative, relatives
from insights.review.search import having_words, search_text
from teams.access import MemberRequest, member_view
from teams.addresses import next_address
from teams.errors import Refusal
from teams.models import Project, Role

MOST_OFFERED = 9


@member_view(Role.REVIEWER)
def merge(request: MemberRequest, project: Project) -> HttpResponse:
    """One form. Adding a source or searching posts it too, so that nothing typed is lost."""
    posted = request.POST
    refs = [read_ref(text) for text in posted.getlist("ref")]
    ids = [ref.id for ref in refs] if request.method == "POST" else request.GET.getlist("id")
    sources = _sources(project, [id for id in ids + posted.get("add", "").split() if id != posted.get("without")])
    typed = {name: posted[name] for name in ("trigger", "rule", "category", "condition") if name in posted}
    for source in sources:
        if source.slug == posted.get("use"):
            typed |= {"trigger": source.latest.trigger, "rule": source.latest.rule}
    form, collision = MergeForm(sources, typed=typed) if sources else None, None
    if "merge" in posted and sources:
        form = MergeForm(sources, posted)
        try:
            if form.is_valid():
                approve = posted["merge"] == "approve"
                merged = merge_insights(project, refs, form.cleaned_data, approve=approve, actor=request.user.actor)
                return _merged(request, project, merged, len(refs))
        except Collision as error:
            collision = error
    text = search_text(posted.get("q", ""))
    offers = _offers(project, sources, text)
    context = {
        "sources": sources,
        "form": form,
        "collision": collision,
        "q": text,
        "offers": offers,
        "group": [offer.insight.slug for offer in offers if offer.relation == "duplicate"],
        "replaces_approved": any(source.live_id for source in sources),
        "runs": Evidence.objects.filter(insight__in=sources).values("trajectory").distinct().count(),
        "next": next_address(request),
    }
    status = 409 if collision else 422 if form and form.errors else 200
    return render(request, "review/merge.html", context, status=status)


def _sources(project: Project, ids: list[str]) -> list[Insight]:
    ids = list(dict.fromkeys(map(search_text, ids)))
    if len(ids) > MAX_MERGED_AT_ONCE:
        raise Refusal(f"A merge takes at most {MAX_MERGED_AT_ONCE} insights.")
    found = {each.slug: each for each in insights_of(project).select_related("live").filter(slug__in=ids)}
    return [found[id] for id in ids if id in found and found[id].is_standing]


def _offers(project: Project, sources: list[Insight], text: str) -> list[Relative]:
    """What could join the sources: matches for the search, by words and then by meaning, or else suggestions."""
    if text:
        standing = insights_of(project).filter(status__in=STANDING).order_by("-pk")
        by_meaning = [each.insight for each in nearest(project, text=text, statuses=STANDING, limit=MOST_OFFERED)]
        found = dict.fromkeys([*having_words(standing, text)[:MOST_OFFERED], *by_meaning])
        offers = [Relative(insight, "found", alike=False) for insight in found]
    else:
        offers = relatives(project, sources[0], STANDING, MOST_OFFERED) if sources else []
    return [offer for offer in offers if offer.insight not in sources][:MOST_OFFERED]


def _merged(request: MemberRequest, project: Project, merged: Insight, count: int) -> HttpResponse:
    assert merged.last_decision
    announce(
        request, merged.last_decision, f"Merged {count} insights{' and approved the result' * (not merged.pending)}."
    )
    warn_about(request, project, merged.latest.wording)
    return redirect(address) if (address := next_address(request)) else redirect("insight", project.slug, merged.slug)
