"""The audit log. Call these inside the transaction of the write that they describe."""

from teams.actor import Actor
from teams.models import AuditEntry, Project


def audit_entry(project: Project, action: str, subject: object = "", *, actor: Actor, **detail: object) -> AuditEntry:
    """An unsaved entry, for actions that write many at once."""
    return AuditEntry(
        project_id=project.pk,
        actor_kind=actor.kind,
        actor=actor.name,
        action=action,
        subject=str(subject),
        detail=detail,
    )


def audit(project: Project, action: str, subject: object = "", *, actor: Actor, **detail: object) -> None:
    audit_entry(project, action, subject, actor=actor, **detail).save()
