from insights.extraction.mining import mine_project
from jobs.handlers import Work, handler
from jobs.models import Job


@handler("mine")
def mine(job: Job) -> Work:
    yield from mine_project(job.project)
