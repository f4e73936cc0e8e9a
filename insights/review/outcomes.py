"""From a button to its action, and from the decision to its toast."""

from django.urls import reverse

from insights.actions import reviewing
from insights.models import Decision
from insights.review.forms.refs import read_ref
from teams.access import MemberRequest
from teams.errors import Refusal
from teams.models import Project
from teams.toasts import offer_undo

PLAIN = {"approve": reviewing.approve_insights, "skip": reviewing.skip_insights, "restore": reviewing.restore_insights}
WITH_REASON = {"reject": reviewing.reject_insights, "retire": reviewing.retire_insights}


def decide(request: MemberRequest, project: Project) -> None:
    """Apply the posted `verb` to each posted `ref`. Raises Collision if someone else was first."""
    verb, actor = request.POST.get("verb", ""), request.user.actor
    refs = [read_ref(text) for text in request.POST.getlist("ref")]
    if verb in PLAIN:
        decision = PLAIN[verb](project, refs, actor=actor)
    elif verb in WITH_REASON:
        decision = WITH_REASON[verb](project, refs, request.POST.get("reason", ""), actor=actor)
    else:
        raise Refusal(f"Choose one of: {', '.join([*PLAIN, *WITH_REASON])}.")
    count = len(decision.before)
    announce(request, decision, f"{decision.verb.capitalize()}{f' {count:,} insights' if count > 1 else ''}.")


def announce(request: MemberRequest, decision: Decision, text: str) -> None:
    offer_undo(request, text, reverse("undo", args=[request.membership.project.slug, decision.pk]))
