from insights.rulefiles.importing import run_import
from jobs.handlers import Work, handler
from jobs.models import Job


@handler("read_rules")
def read_rules(job: Job) -> Work:
    yield from run_import(job.project.uploads.get(pk=job.subject))
