"""An extraction as a job."""

import time
from contextlib import closing
from itertools import chain

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet

from common.errors import NotFound
from extraction.actions import NO_MODEL, end_extraction, latest_extraction, reopen_extraction, scope_of
from extraction.failures.stored_groups import group_profiles, profile_runs
from extraction.llm.backlog import Backlog
from extraction.llm.config import Limits
from extraction.llm.conversation import Conversation, progress_of
from extraction.llm.estimate import estimate
from extraction.llm.exchange import OverBudget, printable
from extraction.llm.merging import plan_merges
from extraction.llm.plans import Plan
from extraction.llm.protocols.failures import TryLater, Unusable
from extraction.llm.reading.passes import POLICY
from extraction.llm.sender import Sender
from extraction.models import CallState, Ending, Extraction, OpenCall, Stage
from jobs.handlers import JobFailed, RetryLater, Work
from jobs.models import Job

MAX_FAILED_CALLS_IN_A_ROW = 3
MAX_WAITS_IN_A_ROW = 6
# Doubled each time, when the server does not say how long to wait.
FIRST_WAIT_SECONDS = 5
MAX_WAIT_SECONDS = 24 * 3600
# After a stop, an answer that has been paid for still counts if it comes this soon.
GRACE_SECONDS = 2


def run_extraction(job: Job) -> Work:
    extraction = latest_extraction(job.project)
    if extraction is None or extraction.job_id != job.pk or extraction.ending in (Ending.DONE, Ending.STOPPED):
        return
    if extraction.ending == Ending.FAILED:
        # Somebody has had the failed job tried again.
        reopen_extraction(extraction)
        extraction.refresh_from_db()
    row = Extraction.objects.filter(pk=extraction.pk)
    try:
        try:
            yield from _answer_by_command(extraction) if extraction.command else _answer_by_model(extraction)
        except TryLater as wait:
            row.update(waits_in_a_row=F("waits_in_a_row") + 1)
            raise RetryLater(printable(extraction, wait), seconds=_seconds_to_wait(row.get(), wait)) from None
    except OverBudget as limit:
        end_extraction(extraction, Ending.STOPPED, str(limit))
    except NotFound as gone:
        end_extraction(extraction, Ending.STOPPED, gone.detail)
    except Unusable as failure:
        end_extraction(extraction, Ending.FAILED, reason := printable(extraction, failure))
        raise JobFailed(reason) from None


def _answer_by_command(extraction: Extraction) -> Work:
    """The command fetches the prompts itself, and each of its answers queues this job again."""
    yield from _advance(extraction, Limits(**extraction.command))


def _answer_by_model(extraction: Extraction) -> Work:
    if (config := settings.M2_MODEL) is None:
        raise Unusable(NO_MODEL)
    with closing(Sender(extraction, config)) as sender:
        while _is_under_way(extraction):
            yield from _advance(extraction, config, sender.width)
            sender.send()
            if sender.trouble and not sender.awaited:
                raise sender.trouble
            sender.collect()
            yield progress_of(extraction)
        end = time.monotonic() + GRACE_SECONDS
        while sender.awaited and time.monotonic() < end:
            sender.collect()
        yield from _read_answers(extraction, config)
        extraction.open_calls.all().delete()


def _advance(extraction: Extraction, limits: Limits, width: int | None = None) -> Work:
    """Does all that needs no answer, and ends the extraction if no call is left."""
    if extraction.stage == Stage.PLANNING:
        yield from _plan(extraction, limits)
    yield from _read_answers(extraction, limits)
    calls = extraction.open_calls.order_by("pk")
    while _is_under_way(extraction):
        has_room = calls.exclude(state=CallState.PLANNED).count() < (width or limits.calls_at_once)
        if has_room and (row := _next_call(calls)):
            Conversation(extraction, row, limits).begin()
            yield progress_of(extraction)
        elif calls.exists():
            return
        elif extraction.calls and extraction.failed_calls == extraction.calls:
            raise Unusable(extraction.problems[0]["cause"])
        elif extraction.stage == Stage.READING and extraction.created:
            _open(extraction, Stage.MERGING, plan_merges(extraction.project, limits))
        else:
            end_extraction(extraction, Ending.DONE)


def _next_call(calls: QuerySet[OpenCall]) -> OpenCall | None:
    """A policy waits for the runs, so that the model passes over what their rules cover."""
    row = calls.filter(state=CallState.PLANNED).first()
    must_wait = row and row.plan["kind"] == POLICY.kind and calls.exclude(plan__kind=POLICY.kind).exists()
    return None if must_wait else row


def _plan(extraction: Extraction, limits: Limits) -> Work:
    project, scope = extraction.project, scope_of(extraction)
    # An upload's runs may not be in their groups yet.
    for _ in chain(profile_runs(project), group_profiles(project)):
        yield progress_of(extraction)
    plans = Backlog(project, limits, scope).plans()
    extraction.estimated_tokens = extraction.tokens + estimate(project, plans, scope.focus, limits).tokens
    _open(extraction, Stage.READING, plans)


@transaction.atomic
def _open(extraction: Extraction, stage: Stage, plans: list[Plan]) -> None:
    extraction.stage, extraction.estimated_calls = stage, extraction.calls + len(plans)
    extraction.save(update_fields=["stage", "estimated_calls", "estimated_tokens"])
    OpenCall.objects.bulk_create(OpenCall(extraction=extraction, plan=msgspec.to_builtins(plan)) for plan in plans)


def _read_answers(extraction: Extraction, limits: Limits) -> Work:
    while row := extraction.open_calls.filter(state=CallState.ANSWERED).order_by("pk").first():
        yield from Conversation(extraction, row, limits).carry_on()
        yield progress_of(extraction)
    if extraction.failures_in_a_row >= MAX_FAILED_CALLS_IN_A_ROW:
        raise Unusable(f"{MAX_FAILED_CALLS_IN_A_ROW} calls in a row failed. {extraction.problems[-1]['cause']}")


def _is_under_way(extraction: Extraction) -> bool:
    return Extraction.objects.filter(pk=extraction.pk, ending="").exists()


def _seconds_to_wait(extraction: Extraction, wait: TryLater) -> float:
    if extraction.waits_in_a_row > MAX_WAITS_IN_A_ROW:
        raise Unusable(f"Gave up after {extraction.waits_in_a_row} tries. {wait}")
    seconds = FIRST_WAIT_SECONDS * 2 ** (extraction.waits_in_a_row - 1) if wait.seconds is None else wait.seconds
    if seconds > MAX_WAIT_SECONDS:
        raise Unusable(f"{wait} It asks for a wait of more than a day.")
    return seconds
