import re
import uuid
from functools import cached_property
from itertools import takewhile
from typing import Any

import msgspec
from django.db import models
from django.utils import timezone

from jobs.models import Job, JobState
from m2client import trajectory as native
from teams.fields import JSONTextField
from teams.models import Project, new_salt

_steps_decoder = msgspec.json.Decoder(list[native.Step])
_OPENS_WITH_SYSTEM = re.compile(r'\[\{"role":"system"')

# An id may be too long for an index. The length is written out, since SQLite matches no index to a parameter.
INDEXED_ID_CHARS = 200
ID_OPENING = models.Func("run_id", template=f"SUBSTR(%(expressions)s, 1, {INDEXED_ID_CHARS})")


def opening_prompt(steps: list[native.Step]) -> str:
    return "\n\n".join(step.text for step in takewhile(lambda step: step.role == "system", steps))


class UploadKind(models.TextChoices):
    LOGS = "logs"
    RULES = "rules"


class UploadQuerySet(models.QuerySet["Upload"]):
    def history(self) -> "UploadQuerySet":
        """Newest first, each with `first_file` and `other_files`."""
        files = UploadFile.objects.filter(upload=models.OuterRef("pk"))
        others = files.values("upload").annotate(others=models.Count("pk") - 1).values("others")
        first = files.order_by("pk").values("name")[:1]
        named = self.annotate(first_file=models.Subquery(first), other_files=models.Subquery(others))
        return named.select_related("job").order_by("-created_at")


class Upload(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads", db_index=False)
    kind = models.CharField(max_length=10, choices=UploadKind)
    options = models.JSONField(default=dict)
    actor_kind = models.CharField(max_length=10)
    actor = models.CharField(max_length=254)
    # The job that is reading or mining this upload. It is empty once an old, finished job has been deleted.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="uploads")
    # Saved with each batch, so that a job that starts again counts nothing twice.
    records_read = models.PositiveBigIntegerField(default=0)
    is_read = models.BooleanField(default=False)
    trajectories = models.PositiveIntegerField(default=0)
    extended = models.PositiveIntegerField(default=0)
    insights = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    # The first few, each {file, place, cause}.
    problems = models.JSONField(default=list)
    problem_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects = UploadQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "-created_at"])]

    @property
    def state(self) -> str:
        state = self.job.state if self.job else JobState.DONE
        if state == JobState.QUEUED and self.records_read:
            return JobState.RUNNING
        nothing_kept = not (self.trajectories or self.extended or self.insights or self.duplicates)
        if state == JobState.DONE and nothing_kept and self.problem_count:
            return JobState.FAILED
        return state

    @property
    def reason(self) -> str:
        if self.job and self.job.reason:
            return self.job.reason
        return self.problems[0]["cause"] if self.state == JobState.FAILED and self.problems else ""


class UploadFile(models.Model):
    # Empty while the request that carries the file is still arriving.
    upload = models.ForeignKey(Upload, models.CASCADE, null=True, related_name="files")
    name = models.TextField()
    size = models.PositiveBigIntegerField(default=0)
    # Part of the key that seals the content. Emptied when the content is erased.
    salt = models.CharField(max_length=32, default=new_salt, blank=True)
    trajectories = models.PositiveIntegerField(default=0)
    extended = models.PositiveIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    problem_count = models.PositiveIntegerField(default=0)
    # The format that was recognised, or why the file was passed over.
    note = models.CharField(max_length=200, blank=True)
    runs: "models.ManyToManyField[Trajectory, FileRun]" = models.ManyToManyField(
        "Trajectory", through="FileRun", related_name="files"
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["created_at"], condition=~models.Q(salt=""), name="files_not_yet_erased")]


class Chunk(models.Model):
    """An encrypted piece of a file. It is in the database because web and workers may share no disk."""

    file = models.ForeignKey(UploadFile, models.CASCADE, related_name="chunks", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_chunk_per_number")]


class Outcome(models.TextChoices):
    SUCCESS = "success"
    FAILURE = "failure"
    UNKNOWN = "unknown"


class AgentText(models.Model):
    """A system prompt, or a list of tools as JSON. Runs share it, and it is deleted with the last of them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="agent_texts", db_index=False)
    digest = models.CharField(max_length=32)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_agent_text_per_digest")]


class Trajectory(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="trajectories", db_index=False)
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="+")
    # The id that the log itself gave the run, if any.
    run_id = models.TextField(blank=True)
    digest = models.CharField(max_length=32)
    lineage = models.CharField(max_length=32)
    source = models.CharField(max_length=40)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.UNKNOWN)
    # An outcome set by hand or through the API is not overwritten by a later upload.
    outcome_is_set = models.BooleanField(default=False)
    claimed = models.CharField(max_length=10, choices=Outcome, default=Outcome.UNKNOWN)
    retrieval_id = models.CharField(max_length=64, blank=True)
    step_count = models.PositiveIntegerField()
    error_count = models.PositiveIntegerField()
    # False until the miners have seen the run as it now stands.
    mined = models.BooleanField(default=False)
    # False until the retrieval that the run names has been given the outcome as it now stands.
    outcome_recorded = models.BooleanField(default=False)
    # False until the run, as it now stands, has been put in its failure groups.
    grouped = models.BooleanField(default=False)
    feedback = models.TextField(blank=True)
    # Feedback given by hand or through the API is not overwritten by a later upload.
    feedback_is_set = models.BooleanField(default=False)
    expected = models.JSONField(null=True)
    prompt = models.ForeignKey(AgentText, models.SET_NULL, null=True, related_name="prompted")
    tool_list = models.ForeignKey(AgentText, models.SET_NULL, null=True, related_name="equipped")
    # When the run began if the log says so, and otherwise when it was uploaded.
    started_at = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)
    context = models.JSONField(default=dict)
    task = models.TextField(blank=True)
    # Last, since SQLite reads through a large column to reach those behind it. Defer it in lists.
    steps_json = JSONTextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_trajectory_per_digest")]
        indexes = [
            models.Index(fields=["project", "lineage"]),
            models.Index(fields=["project", "-id", "outcome", "source", "error_count"]),
            models.Index(models.F("project"), ID_OPENING, name="trajectories_by_run_id"),
            models.Index(fields=["project", "started_at", "id", "outcome", "source", "error_count"]),
            models.Index(
                fields=["project", "id"],
                condition=models.Q(outcome_recorded=False) & ~models.Q(retrieval_id=""),
                name="outcomes_to_record",
            ),
            models.Index(fields=["project", "id"], condition=models.Q(mined=False), name="trajectories_to_mine"),
            models.Index(fields=["project", "id"], condition=models.Q(grouped=False), name="trajectories_to_group"),
            models.Index(fields=["retrieval_id"], condition=~models.Q(retrieval_id=""), name="trajectories_retrieval"),
        ]

    @cached_property
    def steps(self) -> list[native.Step]:
        return _steps_decoder.decode(self.steps_json)

    @cached_property
    def instructions(self) -> str:
        """The system prompt. A run stored before prompts were kept apart may still open with it."""
        if self.prompt:
            return self.prompt.text
        # A long run is not decoded only to learn that it has none.
        return opening_prompt(self.steps) if _OPENS_WITH_SYSTEM.match(self.steps_json) else ""

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        return msgspec.json.decode(self.tool_list.text) if self.tool_list else []

    def to_native(self) -> native.Trajectory:
        return native.Trajectory(
            steps=self.steps,
            id=self.run_id,
            task=self.task,
            outcome=self.outcome,  # type: ignore[arg-type]
            claimed=self.claimed,  # type: ignore[arg-type]
            context=self.context,
            source=self.source,
            started_at=self.started_at,
            retrieval_id=self.retrieval_id,
            feedback=self.feedback,
            expected=self.expected,
        )


class Remark(models.Model):
    """Why a run failed, as reported for its retrieval. It waits here until the run is uploaded."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="remarks", db_index=False)
    retrieval_id = models.CharField(max_length=64)
    feedback = models.TextField(blank=True)
    expected = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "retrieval_id"], name="one_remark_per_retrieval")]


class FileRun(models.Model):
    """An uploaded file held this run, whether or not the run was new."""

    uploadfile = models.ForeignKey(UploadFile, models.CASCADE, related_name="+", db_index=False)
    trajectory = models.ForeignKey(Trajectory, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["uploadfile", "trajectory"], name="one_link_per_file_and_run")]


class Correction(models.Model):
    """A later copy changed a stored run, and the quotes and rules that were taken from the run still need updating."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="corrections")
    trajectory = models.ForeignKey(Trajectory, models.SET_NULL, null=True, related_name="+")
    # Encrypted: the values that turned out to be secret, each with its placeholder.
    sealed = models.BinaryField()
    # Each earlier step's new index, if any has moved.
    places = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
