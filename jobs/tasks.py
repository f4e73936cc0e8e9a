"""The one Celery task. It carries nothing: it tells a worker to look at the database."""

import logging
import os
import signal
import threading
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from billiard import active_children
from celery import shared_task
from celery.signals import worker_process_init, worker_ready, worker_shutting_down
from django.conf import settings
from django.db import close_old_connections
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string

from common import text_index
from common.threads import Repeating
from jobs.actions import wake_worker
from jobs.models import UNFINISHED, Job, JobState
from jobs.runner import run_jobs

logger = logging.getLogger(__name__)

FINISHED_JOBS_KEPT = timedelta(days=30)
INDEXING_SECONDS = 1.5
BUSY_INDEXING_GAP_SECONDS = 30
# Tells a worker's process to put its jobs back. A process that was spawned, as on macOS, shares no memory with it.
# The pool ends a process on the usual signals, SIGUSR1 and SIGUSR2 included.
STOP_SIGNAL = signal.SIGURG

_stopping = threading.Event()
_chore_due: dict[str, float] = {}
_indexed_at = 0.0


@shared_task(name="jobs.work", ignore_result=True)
def work() -> None:
    # Celery keeps the connection between tasks, even one that the database has dropped.
    close_old_connections()
    run_jobs(Job.objects.all(), go_on=_do_chores)


def _do_chores() -> bool:
    """Do the chores that are due, and return whether to go on.

    This runs between turns, so that a long job does not delay them.
    """
    for task, every in settings.M2_CHORES.items():
        if time.monotonic() >= _chore_due.get(task, 0):
            _chore_due[task] = time.monotonic() + every.total_seconds()
            try:
                import_string(task)()
            except Exception:
                logger.exception("The chore %s failed", task)
    return not _stopping.is_set()


@worker_process_init.connect
def prepare_process(**kwargs: Any) -> None:
    signal.signal(STOP_SIGNAL, lambda *_: _stopping.set())


@worker_ready.connect
def keep_waking(**kwargs: Any) -> None:
    """Finds the jobs whose message was lost, whose worker died or whose wait is over."""
    wake_worker()
    Repeating(wake_worker).start()


@worker_shutting_down.connect
def stop_after_this_turn(**kwargs: Any) -> None:
    for child in active_children():
        with suppress(ProcessLookupError):
            os.kill(child.pid, STOP_SIGNAL)


def delete_old_jobs() -> None:
    """A failed upload's job stays with the upload, which has no other record of how it ended."""
    finished = Q(state=JobState.DONE) | Q(state=JobState.FAILED, uploads=None)
    Job.objects.filter(finished, finished_at__lt=timezone.now() - FINISHED_JOBS_KEPT).delete()


def index_text() -> None:
    """Beside a job it does one batch now and then, so that an upload does not wait for the index."""
    global _indexed_at
    start = time.monotonic()

    def is_free() -> bool:
        return not Job.objects.filter(state__in=UNFINISHED, run_after__lte=timezone.now()).exists()

    if start > _indexed_at + BUSY_INDEXING_GAP_SECONDS or is_free():
        _indexed_at = start
        text_index.catch_up(
            lambda: time.monotonic() < start + INDEXING_SECONDS and not _stopping.is_set() and is_free()
        )
