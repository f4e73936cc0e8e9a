import uuid
from dataclasses import asdict, dataclass, replace

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F, Max

from common.errors import Conflict, NotFound, Refusal
from extraction.llm import exchange
from extraction.llm.backlog import Backlog
from extraction.llm.config import Limits
from extraction.llm.estimate import Estimate, estimate
from extraction.llm.plans import Focus, Scope
from extraction.llm.protocols.connection import Reply
from extraction.llm.status import model_status
from extraction.models import CallState, Ending, Extraction, OpenCall, Reading, Rewrite, Stage
from insights.rules.text import clean_text
from jobs.actions import enqueue
from jobs.kinds import JobKind
from teams.actor import Actor
from teams.audit import audit
from teams.models import Project

# They travel in an address when asking for an estimate.
MAX_CHOSEN = 100
MAX_TOKENS = 10**12
NO_MODEL = (
    "No model is configured. The operator sets M2_MODEL and M2_MODEL_URL for the web server and the workers. "
    "Or use your own agent, with `m2 extract --command`."
)


@dataclass(frozen=True)
class Command:
    """A program on someone's own machine, which answers the prompts in place of the server's model."""

    name: str
    limits: Limits


def model_for(command: Command | None) -> tuple[str, Limits]:
    if command:
        return command.name, command.limits
    if config := settings.M2_MODEL:
        return config.model, config
    raise Conflict(NO_MODEL)


def scope_of(extraction: Extraction) -> Scope:
    focus = msgspec.convert(extraction.focus, Focus)
    return Scope(extraction.chosen, last_trajectory=extraction.last_trajectory, focus=focus)


def find_extraction(project: Project, id: int) -> Extraction:
    if extraction := project.extractions.select_related("job").filter(pk=id).first():
        return extraction
    raise NotFound(f"This project has no extraction {id}.")


def latest_extraction(project: Project) -> Extraction | None:
    return project.extractions.select_related("job").order_by("pk").last()


def estimate_extraction(project: Project, scope: Scope, command: Command | None = None) -> Estimate:
    _, limits = model_for(command)
    if sum(map(bool, (scope.chosen, *msgspec.structs.astuple(scope.focus)))) > 1:
        raise Refusal("Name only one of these: trajectories, a group, a rule, a run's instructions or a document.")
    if missing := set(scope.chosen) - set(
        project.trajectories.filter(pk__in=scope.chosen).values_list("pk", flat=True)
    ):
        raise NotFound(f"This project has no trajectory {min(missing)}.")
    if scope.focus.group and not project.profiles.filter(failed=True, group=scope.focus.group).exists():
        raise NotFound("This project has no such group of failures.")
    return estimate(project, Backlog(project, limits, scope).plans(), scope.focus, limits)


def start_extraction(
    project: Project, scope: Scope, *, max_tokens: int | None = None, command: Command | None = None, actor: Actor
) -> Extraction:
    """A command takes up its unfinished extraction of the same thing, if there is one."""
    document = project.redactor().text(clean_text(scope.focus.document))
    scope = replace(scope, focus=msgspec.structs.replace(scope.focus, document=document))
    if command and (resumed := _resume(project, scope, command, max_tokens)):
        return resumed
    last_trajectory = project.trajectories.aggregate(last=Max("pk", default=0))["last"]
    cost = estimate_extraction(project, scope, command)
    if not cost.calls:
        raise Conflict("The model has read everything that it needs. Upload more logs, or have it read them again.")
    if not cost.budget_left:
        raise Conflict(f"This month's budget of {model_status(project).budget:,} tokens is spent.")
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if (latest := latest_extraction(project)) and not latest.finished:
            raise Conflict(f"Extraction {latest.pk} is under way. Wait for it, or stop it.")
        _forget_readings(project, scope)
        # Those of an extraction whose job failed for good.
        OpenCall.objects.filter(extraction__project=project).delete()
        extraction = project.extractions.create(
            job=enqueue(project, JobKind.EXTRACT),
            model=model_for(command)[0],
            command=asdict(command.limits) if command else {},
            actor=actor.name,
            chosen=list(scope.chosen),
            focus=msgspec.to_builtins(scope.focus),
            last_trajectory=last_trajectory,
            max_tokens=max_tokens,
            estimated_calls=cost.calls,
            estimated_tokens=cost.tokens,
        )
        audit(project, "extraction.started", extraction.pk, actor=actor, model=extraction.model, again=scope.again)
    return extraction


@transaction.atomic
def _resume(project: Project, scope: Scope, command: Command, max_tokens: int | None) -> Extraction | None:
    latest = latest_extraction(project)
    if not (latest and latest.command and not latest.finished):
        return None
    if (latest.chosen, scope_of(latest).focus) != (list(scope.chosen), scope.focus):
        return None
    # The size of a call stays, since the calls have been planned for it.
    latest.command["calls_at_once"] = command.limits.calls_at_once
    latest.model, latest.max_tokens = command.name, max_tokens or latest.max_tokens
    latest.save(update_fields=["command", "model", "max_tokens"])
    exchange.give_up_waiting(latest)
    _wake(latest)
    return latest


def next_prompt(project: Project, id: int) -> exchange.Sent | None:
    """For the command to answer. None while no prompt is ready, and once the extraction has ended."""
    extraction = _of_a_command(project, id)
    try:
        return exchange.send_next(extraction, Limits(**extraction.command))
    except exchange.OverBudget as limit:
        end_extraction(extraction, Ending.STOPPED, str(limit))
        return None


@transaction.atomic
def answer_prompt(project: Project, id: int, ticket: uuid.UUID, *, text: str, error: str) -> None:
    extraction = _of_a_command(project, id)
    result = f"The command failed. {error}" if error else Reply(text=text)
    if not exchange.receive(extraction, Limits(**extraction.command), ticket, result):
        raise Conflict("No answer to this prompt is awaited any more.")
    _wake(extraction)


def _of_a_command(project: Project, id: int) -> Extraction:
    if not (extraction := find_extraction(project, id)).command:
        raise Conflict(f"The server's own model answers the prompts of extraction {id}.")
    return extraction


def _wake(extraction: Extraction) -> None:
    extraction.job = enqueue(extraction.project, JobKind.EXTRACT)
    extraction.save(update_fields=["job"])


@transaction.atomic
def withdraw_prompts(project: Project) -> None:
    """Prompts and replies may quote a run that is being deleted. The calls begin again without it."""
    for extraction in project.extractions.select_for_update().filter(pk__in=OpenCall.objects.values("extraction")):
        for call in extraction.open_calls.exclude(state=CallState.PLANNED):
            OpenCall.objects.filter(pk=call.pk).update(state=CallState.PLANNED, talk={}, ticket=uuid.uuid4())
        if extraction.command and not extraction.ending:
            _wake(extraction)


@transaction.atomic
def stop_extraction(project: Project, id: int, *, actor: Actor) -> Extraction:
    extraction = find_extraction(project, id)
    if extraction.finished or not end_extraction(extraction, Ending.STOPPED, f"Stopped by {actor.name}."):
        raise Conflict(f"Extraction {id} has already ended.")
    audit(project, "extraction.stopped", id, actor=actor)
    return find_extraction(project, id)


@transaction.atomic
def end_extraction(extraction: Extraction, ending: Ending, reason: str = "") -> bool:
    under_way = Extraction.objects.filter(pk=extraction.pk, ending="")
    has_ended = bool(under_way.update(ending=ending, ending_reason=reason))
    # A running job keeps for a moment the calls that have been paid for, and then deletes them itself.
    is_running = ending == Ending.STOPPED and extraction.state == "running" and not extraction.command
    paid_for = (CallState.SENT, CallState.ANSWERED) if is_running else ()
    extraction.open_calls.exclude(state__in=paid_for).delete()
    return has_ended


@transaction.atomic
def reopen_extraction(extraction: Extraction) -> None:
    """Its failed calls become unread work again. They no longer count as calls, but their tokens stay spent."""
    _forget_readings(extraction.project, replace(scope_of(extraction), retry=True))
    Extraction.objects.filter(pk=extraction.pk).update(
        stage=Stage.PLANNING,
        ending="",
        ending_reason="",
        waits_in_a_row=0,
        failures_in_a_row=0,
        calls=F("calls") - F("failed_calls"),
        failed_calls=0,
        problems=[],
    )


def _forget_readings(project: Project, scope: Scope) -> None:
    """From here on the work is simply unread, so a later extraction carries on if this one is cut short."""
    readings = Reading.objects.filter(trajectory__in=scope.trajectories(project))
    rewrites = Rewrite.objects.filter(insight__project=project) if scope.is_whole else Rewrite.objects.none()
    if scope.again:
        readings.delete()
        rewrites.delete()
        if scope.is_whole:
            project.policy_readings.all().delete()
    elif scope.retry:
        readings.exclude(failed_at=None).update(windows_read=F("failed_at") - 1, last_step=0, failed_at=None)
        rewrites.filter(failed=True).delete()
