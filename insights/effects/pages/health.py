from django.http import HttpResponse
from django.shortcuts import redirect, render

from insights.effects.health import checks
from insights.effects.health.findings import MAX_PER_PROBLEM, MIN_CHANCES, Problem
from insights.effects.health.suggestions import health_of
from insights.review.outcomes import decide_or_say_why
from teams.access import MemberRequest, member_view
from teams.models import Project

SECTIONS = {
    Problem.HARMFUL: ("Harmful", "Runs go worse with these, or marked them harmful."),
    Problem.EXPIRED: ("Expired", "No longer served. Give them a new date, or retire them."),
    Problem.DUPLICATED: ("Duplicated", "Two rules that say one thing take two of an answer's places."),
    Problem.REPLACEABLE: ("Replaceable seeds", "Written by hand, where the logs now give a rule with more evidence."),
    Problem.NEVER_SERVED: ("Never served", f"In none of {MIN_CHANCES} or more answers. Example tasks may help them."),
}


@member_view()
def health(request: MemberRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        _act(request, project)
        return redirect(request.path)
    report, large = health_of(project), checks.is_large(project)
    sections = [
        (problem, title, note, [each for each in report.suggestions if each.problem is problem])
        for problem, (title, note) in SECTIONS.items()
    ]
    context = {"health": report, "sections": sections, "most": MAX_PER_PROBLEM, "large": large}
    return render(request, "effects/health.html", context | {"checking": large and checks.is_being_checked(project)})


def _act(request: MemberRequest, project: Project) -> None:
    if "check" in request.POST:
        checks.request_check(project)
    else:
        decide_or_say_why(request, project)
