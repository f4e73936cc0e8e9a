"""The buttons that change a channel. Each comes back to the releases page with a word on how it went."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from insights.releases import channels
from insights.releases.forms import whole_number
from teams.access import MemberRequest, View, member_view
from teams.errors import Refusal
from teams.models import Project, Role
from teams.toasts import offer_undo


def admin_button(action: Callable[..., None]) -> View:
    @wraps(action)
    def view(request: MemberRequest, project: Project, **kwargs: str) -> HttpResponse:
        try:
            action(request, project, **kwargs)
        except Refusal as refusal:
            messages.error(request, refusal.detail)
        return redirect("releases", project.slug)

    return member_view(post=Role.ADMIN)(require_POST(view))


@admin_button
def create(request: MemberRequest, project: Project) -> None:
    name = request.POST.get("name", "").strip().lower()
    channels.create_channel(project, name, gated="gated" in request.POST, actor=request.user.actor)
    messages.success(request, f"Created {name}.")


@admin_button
def delete(request: MemberRequest, project: Project, name: str) -> None:
    channels.delete_channel(project, name, actor=request.user.actor)
    messages.success(request, f"Deleted {name}.")


@admin_button
def gate(request: MemberRequest, project: Project, name: str) -> None:
    channel = channels.gate_channel(project, name, actor=request.user.actor)
    messages.success(request, f"{name} is gated at release {channel.release}.")


@admin_button
def follow(request: MemberRequest, project: Project, name: str) -> None:
    channels.follow_approvals(project, name, actor=request.user.actor)
    messages.success(request, f"{name} follows approvals.")


@admin_button
def promote(request: MemberRequest, project: Project, name: str) -> None:
    release, percent = whole_number(request.POST, "release"), whole_number(request.POST, "percent") or 0
    channel = channels.promote(project, name, release, percent=percent, actor=request.user.actor)
    if channel.rollout_release:
        messages.success(request, f"{channel.rollout_percent}% of {name} gets release {channel.rollout_release}.")
    else:
        back = {"release": channel.rollback_release(channel.release or 0) or 0}
        undo = reverse("channel-rollback", args=[project.slug, name], query=back)
        offer_undo(request, f"{name} serves release {channel.release}.", undo)


@admin_button
def roll_back(request: MemberRequest, project: Project, name: str) -> None:
    # The address names the release, so that a double click goes back once.
    channel = channels.roll_back(project, name, whole_number(request.GET, "release"), actor=request.user.actor)
    messages.success(request, f"{name} is back at release {channel.release}, and stays there until it is promoted.")
