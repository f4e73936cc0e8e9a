from django.http import HttpResponse
from django.shortcuts import render

from teams.access import MemberRequest, member_view
from teams.models import Project, Role
from teams.paging import page_of


@member_view(Role.REVIEWER)
def audit_log(request: MemberRequest, project: Project) -> HttpResponse:
    entries = project.audit.order_by("-pk")
    if subject := request.GET.get("subject", "").replace("\0", "").strip():
        entries = entries.filter(subject=subject)
    return render(request, "settings/audit.html", {"page": page_of(request, entries), "subject": subject})
