from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from insights.extraction.model.actions import latest_extraction, start_extraction
from insights.extraction.model.backlog import Scope
from insights.extraction.model.config import read_config
from insights.extraction.model.models import JOB_KIND, Ending
from insights.extraction.model.running import run_extraction
from jobs.actions import enqueue
from jobs.handlers import Progress, Work, chore, handler
from jobs.models import Job
from teams.actor import WORKER
from teams.errors import Conflict
from teams.models import Project
from trajectories.models import Trajectory

# Uploads that come within this time are read together, which fills the calls.
AUTOMATIC_EVERY = timedelta(minutes=10)
# What stopped one extraction would most likely stop the next.
PAUSE_AFTER_TROUBLE = timedelta(days=1)

handler(JOB_KIND)(run_extraction)


@chore(every=AUTOMATIC_EVERY)
def look_for_new_trajectories() -> None:
    if not ((config := read_config()) and config.automatic):
        return
    for project in Project.objects.filter(Exists(Trajectory.objects.filter(project=OuterRef("pk")))):
        if _is_due(project):
            enqueue(project, "extract_new")


@handler("extract_new")
def start_automatically(job: Job) -> Work:
    yield Progress()
    with suppress(Conflict):
        start_extraction(job.project, Scope(), actor=WORKER)


def _is_due(project: Project) -> bool:
    if (latest := latest_extraction(project)) is None:
        return True
    if latest.state != Ending.DONE:
        return latest.finished and timezone.now() - latest.spent_at > PAUSE_AFTER_TROUBLE
    has_new = project.trajectories.filter(pk__gt=latest.last_trajectory).exists()
    # Mining also follows when a trajectory grows or gets another outcome.
    has_changed = project.jobs.filter(kind="mine", finished_at__gt=latest.created_at).exists()
    return bool(latest.chosen) or has_new or has_changed
