"""The pages that show releases, their differences, and what a promotion would do."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from insights.models import Channel
from insights.releases.access import channels_of, find_channel, find_release
from insights.releases.diffs import Diff
from insights.releases.forms import ChannelForm, whole_number
from insights.releases.replay import replay
from insights.releases.rule_tests import run_rule_tests
from teams.access import MemberRequest, member_view
from teams.models import Project
from teams.paging import page_of

RELEASES_PER_PAGE = 30
CHANGES_PER_PAGE = 30


def _standings(project: Project, newest: int) -> list[dict[str, Any]]:
    return [_standing(channel, newest) for channel in channels_of(project)]


def _standing(channel: Channel, newest: int) -> dict[str, Any]:
    serving = channel.serving(newest)
    return {
        "channel": channel,
        "serving": serving,
        "behind": newest - serving,
        "back": channel.rollback_release(newest),
    }


def _changes(request: MemberRequest, project: Project, start: int, end: int) -> dict[str, Any]:
    diff = Diff(project, start, end)
    return {"diff": diff, "page": page_of(request, diff, CHANGES_PER_PAGE)}  # type: ignore[arg-type]


@member_view()
def releases(request: MemberRequest, project: Project) -> HttpResponse:
    newest = find_release(project, None)
    page = page_of(request, project.releases.order_by("-number"), RELEASES_PER_PAGE)
    context = {"newest": newest, "standings": _standings(project, newest), "page": page, "form": ChannelForm()}
    return render(request, "releases/releases.html", context)


@member_view()
def compare(request: MemberRequest, project: Project) -> HttpResponse:
    start, end = (find_release(project, whole_number(request.GET, name)) for name in ("from", "to"))
    return redirect(reverse("release", args=[project.slug, end], query={"against": start}))


@member_view()
def release(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    newest, against = find_release(project, None), whole_number(request.GET, "against")
    end = find_release(project, number)
    start = find_release(project, max(end - 1, 0) if against is None else against)
    context = {
        "number": end,
        "release": project.releases.filter(number=end).first(),
        "newest": newest,
        "standings": _standings(project, newest),
    }
    return render(request, "releases/release.html", context | _changes(request, project, start, end))


@member_view()
def promotion(request: MemberRequest, project: Project, name: str) -> HttpResponse:
    channel, number = find_channel(project, name), find_release(project, whole_number(request.GET, "release"))
    serving = find_release(project, channel.release)
    if number <= serving:
        return redirect("releases", project.slug)
    context = {"channel": channel, "number": number, "serving": serving}
    return render(request, "releases/promotion.html", context | _changes(request, project, serving, number))


@member_view()
def rule_tests(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    return render(request, "releases/rule_tests.html", {"run": run_rule_tests(project, find_release(project, number))})


@member_view()
def replayed(request: MemberRequest, project: Project, name: str) -> HttpResponse:
    channel, number = find_channel(project, name), find_release(project, whole_number(request.GET, "release"))
    return render(request, "releases/replay.html", {"channel": channel, "replay": replay(project, channel, number)})
