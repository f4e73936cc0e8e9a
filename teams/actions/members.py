from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from teams.actor import Actor
from teams.audit import audit
from teams.errors import Conflict, NotFound
from teams.models import Invitation, Membership, Project, Role, User
from teams.ratelimit import INVITATIONS_PER_PROJECT
from teams.tokens import new_token, token_digest

INVITATION_LIFETIME = timedelta(days=7)
DEAD_INVITATION = "This invitation was used, was withdrawn or has expired. Ask for a new link."


@transaction.atomic
def invite_member(project: Project, role: str, *, actor: Actor) -> str:
    """The token of a link that admits one person."""
    INVITATIONS_PER_PROJECT.spend(project.slug)
    token = new_token()
    invitation = project.invitations.create(
        role=Role(role),
        digest=token_digest(token),
        created_by=actor.name,
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    audit(project, "invitation.created", invitation.pk, actor=actor, role=role)
    return token


@transaction.atomic
def withdraw_invitation(invitation: Invitation, *, actor: Actor) -> None:
    audit(invitation.project, "invitation.withdrawn", invitation.pk, actor=actor)
    invitation.delete()


def find_invitation(token: str) -> Invitation | None:
    invitations = Invitation.objects.select_related("project")
    return invitations.filter(digest=token_digest(token), expires_at__gt=timezone.now()).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Saves the user too if they are new, so that a lost race for the link leaves no account behind."""
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise NotFound(DEAD_INVITATION)
    user.save()
    membership, _ = invitation.project.memberships.get_or_create(user=user, defaults={"role": invitation.role})
    if not membership.has_role(invitation.role):
        membership.role = invitation.role
        membership.save()
    audit(invitation.project, "member.joined", user.email, actor=user.actor, role=membership.role)


def _keep_an_admin(leaving: Membership) -> None:
    admins = leaving.project.memberships.select_for_update().filter(role=Role.ADMIN).order_by("pk")
    if list(admins) == [leaving]:
        raise Conflict("This is the project's only admin. Make someone else an admin first.")


@transaction.atomic
def change_role(membership: Membership, role: str, *, actor: Actor) -> None:
    if role != Role.ADMIN:
        _keep_an_admin(membership)
    membership.role = Role(role)
    membership.save(update_fields=["role"])
    audit(membership.project, "member.role_changed", membership.user.email, actor=actor, role=role)


@transaction.atomic
def remove_member(membership: Membership, *, actor: Actor) -> None:
    _keep_an_admin(membership)
    # Otherwise they could come back through a link that they made themselves.
    membership.project.invitations.filter(created_by=membership.user.email).delete()
    audit(membership.project, "member.removed", membership.user.email, actor=actor)
    membership.delete()
