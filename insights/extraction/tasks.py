from insights.extraction.mining import mine_project
from jobs.handlers import Progress, Work, handler
from jobs.models import Job


@handler("mine")
def mine(job: Job) -> Work:
    # Counting on from an attempt that was cut short shows that this one got further.
    before = job.done
    for progress in mine_project(job.project):
        yield Progress(before + progress.done, before + progress.total, progress.note)
