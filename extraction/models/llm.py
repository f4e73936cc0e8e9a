import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from insights.models import Insight
from jobs.models import Job, JobState
from teams.models import Project
from trajectories.models import Trajectory

# After this long without an answer, the extraction says so.
SLOW_ANSWER = timedelta(seconds=30)


class Ending(models.TextChoices):
    DONE = "done"
    # By a person or by the budget.
    STOPPED = "stopped"
    FAILED = "failed"


class Stage(models.TextChoices):
    PLANNING = "planning"
    READING = "reading"
    MERGING = "merging"


class Extraction(models.Model):
    """One go of the model over what it has not read yet."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="extractions")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    model = models.TextField()
    actor = models.CharField(max_length=254)
    # It reads no more than was estimated: these trajectories if any are named, and none that came later.
    chosen = models.JSONField(default=list)
    last_trajectory = models.PositiveBigIntegerField()
    max_tokens = models.PositiveBigIntegerField(null=True)
    # A `Focus`, if it is about one group, rule or policy.
    focus = models.JSONField(default=dict)
    # The `Limits` of the command that answers its prompts. Empty if the server's own model does.
    command = models.JSONField(default=dict)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.PLANNING)

    estimated_calls = models.PositiveIntegerField()
    estimated_tokens = models.PositiveBigIntegerField()
    calls = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    created = models.PositiveIntegerField(default=0)
    repeated = models.PositiveIntegerField(default=0)
    rewritten = models.PositiveIntegerField(default=0)
    # Candidates that were folded into another at the end.
    merged = models.PositiveIntegerField(default=0)
    # A count for each reason.
    dropped = models.JSONField(default=dict)
    failed_calls = models.PositiveIntegerField(default=0)
    # The first few failed calls, each {kind, trajectories, cause}.
    problems = models.JSONField(default=list)

    waits_in_a_row = models.PositiveSmallIntegerField(default=0)
    failures_in_a_row = models.PositiveSmallIntegerField(default=0)

    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    ending_reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Its tokens count in the month of its last call.
    spent_at = models.DateTimeField(default=timezone.now)

    @property
    def state(self) -> str:
        if self.ending:
            return self.ending
        # A command's extraction has a job only while there is an answer to work on.
        if self.command and (self.job is None or self.job.state == JobState.DONE):
            return JobState.RUNNING
        if self.job is None or self.job.finished:
            return Ending.FAILED
        if self.job.state == JobState.QUEUED and self.job.reason:
            return "waiting"
        return JobState.RUNNING if self.calls else self.job.state

    @property
    def finished(self) -> bool:
        return self.state in Ending.values

    @property
    def reason(self) -> str:
        if self.ending:
            return self.ending_reason
        if self.job and self.job.state != JobState.RUNNING and self.job.reason:
            return self.job.reason
        awaited = self.open_calls.filter(
            state__in=(CallState.READY, CallState.SENT) if self.command else [CallState.SENT]
        )
        since = awaited.aggregate(since=models.Min("since"))["since"]
        if not since or (wait := timezone.now() - since) < SLOW_ANSWER:
            return ""
        hint = " If `m2 extract` has been interrupted, run it again to carry on." if self.command else ""
        return f"{self.model} has not answered for {wait.total_seconds():,.0f} seconds.{hint}"

    @property
    def doubts(self) -> list["Reading"]:
        return list(self.readings.exclude(verdict="").order_by("pk"))


class CallState(models.TextChoices):
    PLANNED = "planned"
    READY = "ready"
    SENT = "sent"
    ANSWERED = "answered"


class OpenCall(models.Model):
    """A call that is not settled yet. It is stored so that a job that starts again pays for no answer twice."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="open_calls")
    # A `Plan`, which holds no text.
    plan = models.JSONField()
    state = models.CharField(max_length=10, choices=CallState, default=CallState.PLANNED)
    since = models.DateTimeField(default=timezone.now)
    # New with each change of state. Whoever holds an older one has been overtaken, and changes nothing.
    ticket = models.UUIDField(default=uuid.uuid4)
    # A `Talk`: the prompt in hand and what has been answered so far. It quotes runs.
    talk = models.JSONField(default=dict)


class Verdict(models.TextChoices):
    CAUSE_NOT_VISIBLE = "cause_not_visible", "The log does not show the cause"
    LABEL_WRONG = "label_wrong", "The outcome may be wrong"
    LABEL_PARTLY_WRONG = "label_partly_wrong", "The agent made a mistake, but what was expected may be wrong too"


class Reading(models.Model):
    """How far the model has read a trajectory. It no longer counts once the trajectory or its outcome changes."""

    trajectory = models.ForeignKey(Trajectory, models.CASCADE, related_name="readings", db_index=False)
    kind = models.CharField(max_length=30)
    digest = models.CharField(max_length=32)
    outcome = models.CharField(max_length=10)
    # Earlier versions read a run in several windows. It is one of one now, or none of one if it is to be read again.
    windows_read = models.PositiveIntegerField()
    windows = models.PositiveIntegerField()
    # The index of the last step read, from which a trajectory that has grown is read on.
    last_step = models.PositiveIntegerField(default=0)
    # The first window whose call failed.
    failed_at = models.PositiveIntegerField(null=True)
    extraction = models.ForeignKey(Extraction, models.SET_NULL, null=True, related_name="readings")
    # Why the model drew no rule from the run, if it said so.
    verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trajectory", "kind"], name="one_reading_per_pass")]


class PolicyReading(models.Model):
    """The model has read a part of a policy or of a system prompt."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="policy_readings", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_reading_per_policy_part")]


class Rewrite(models.Model):
    """The model has been asked to rewrite this mined pattern."""

    insight = models.OneToOneField(Insight, models.CASCADE, related_name="rewrite")
    failed = models.BooleanField(default=False)
