from django.db import models
from django.utils import timezone

from insights.rules.wording import Wording
from teams.fields import QuickJSONField
from teams.models import Project
from trajectories.models import Trajectory


class Status(models.TextChoices):
    CANDIDATE = "candidate"
    APPROVED = "approved"
    REJECTED = "rejected"
    MERGED = "merged"
    RETIRED = "retired"


# Those that can still be edited, merged or served.
ACTIVE = (Status.CANDIDATE, Status.APPROVED)


class Origin(models.TextChoices):
    AUTHORED = "authored"
    MINED = "mined"
    MODEL = "model"


class Decision(models.Model):
    """One act on one or more insights, with what is needed to undo it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="decisions", db_index=False)
    # Such as "approved" or "edited".
    verb = models.CharField(max_length=12)
    actor = models.CharField(max_length=254)
    # Each insight's decided fields beforehand, by primary key.
    before = models.JSONField(default=dict)
    # The publications that a retirement withdrew.
    withdrew = models.JSONField(default=list)
    undone = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "created_at"])]


class Insight(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="insights", db_index=False)
    # The public id, in the API, in rule files and in addresses.
    slug = models.CharField(max_length=100)
    origin = models.CharField(max_length=10, choices=Origin)

    status = models.CharField(max_length=10, choices=Status, default=Status.CANDIDATE)
    # Both keys are checked at commit, which lets an insight and its first revision point at each other.
    latest = models.ForeignKey("Revision", models.DO_NOTHING, related_name="+")
    # What agents get. It differs from `latest` while a draft waits for review.
    live = models.ForeignKey("Revision", models.DO_NOTHING, null=True, related_name="+")
    # In the queue: a candidate, or approved with a draft.
    pending = models.BooleanField(default=True)
    skips = models.PositiveIntegerField(default=0)
    # Why it was rejected or retired.
    reason = models.CharField(max_length=500, blank=True)
    merged_into = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="sources", db_index=False)
    last_decision = models.ForeignKey(Decision, models.DO_NOTHING, null=True, related_name="insights")

    # The pattern behind an extracted insight, which miner or model pass found it, and what was seen.
    signature = models.CharField(max_length=64, blank=True)
    kind = models.CharField(max_length=30, blank=True)
    why = models.TextField(blank=True)
    # What a reviewer should know, each {kind, text} and maybe the id of another {insight}.
    flags = models.JSONField(default=list)
    # Near-duplicates share a number.
    group = models.PositiveBigIntegerField(null=True)
    # The primary key of the revision that was last compared with the bank.
    compared = models.PositiveBigIntegerField(null=True)

    # Derived from the evidence.
    evidence_count = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)
    steps_wasted = models.PositiveIntegerField(default=0)
    confidence = models.FloatField(default=0)
    value = models.FloatField(default=0)

    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "slug"], name="one_insight_per_id"),
            models.UniqueConstraint(
                fields=["project", "signature"], condition=~models.Q(signature=""), name="one_insight_per_signature"
            ),
            models.CheckConstraint(
                condition=models.Q(status="approved", live__isnull=False)
                | (~models.Q(status="approved") & models.Q(live__isnull=True)),
                name="only_approved_insights_are_live",
            ),
        ]
        indexes = [
            models.Index(fields=["project", "skips", "-value", "id"], condition=models.Q(pending=True), name="queue"),
            models.Index(
                fields=["project", "kind", "status", "skips", "origin", "pending", "id"],
                condition=models.Q(pending=True),
                name="queue_counts",
            ),
            models.Index(
                fields=["project", "origin", "status", "-value", "id", "pending"],
                condition=models.Q(pending=True),
                name="queue_by_origin",
            ),
            models.Index(
                fields=["project"], condition=models.Q(pending=True) & ~models.Q(flags=[]), name="queue_flagged"
            ),
            models.Index(fields=["merged_into"], condition=models.Q(merged_into__isnull=False), name="merged_sources"),
            models.Index(fields=["project", "status", "-id"]),
            models.Index(fields=["project", "-id"]),
            models.Index(fields=["group"], condition=models.Q(group__isnull=False), name="near_duplicates"),
        ]

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def has_draft(self) -> bool:
        return self.live_id not in (None, self.latest_id)


# A rule may be too long for an index. The length is written out, since SQLite matches no index to a parameter.
INDEXED_RULE_CHARS = 100
RULE_OPENING = models.Func("rule", template=f"SUBSTR(%(expressions)s, 1, {INDEXED_RULE_CHARS})")
# The few revisions that name other insights.
RELATED = ~models.Q(conflicts=[], supersedes=[])


class Revision(models.Model):
    """One wording of an insight. It never changes, except when a run is deleted or an end user erased."""

    insight = models.ForeignKey(Insight, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    # Equal for wordings that tell the same audience the same thing.
    fingerprint = models.CharField(max_length=32, db_index=True)
    author_kind = models.CharField(max_length=10)
    author = models.CharField(max_length=254)
    created_at = models.DateTimeField(default=timezone.now)

    category = models.CharField(max_length=100, blank=True)
    always = models.BooleanField(default=False)
    general = models.BooleanField(default=False)
    priority = models.IntegerField(default=0)
    expires = models.DateField(null=True)
    condition = QuickJSONField(default=dict)
    step = QuickJSONField(default=dict)
    supersedes = QuickJSONField(default=list)
    conflicts = QuickJSONField(default=list)
    trigger = models.TextField(blank=True)
    rule = models.TextField()
    examples = QuickJSONField(default=list)
    tests = QuickJSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["insight", "number"], name="one_revision_per_number")]
        indexes = [
            models.Index(fields=["insight"], condition=RELATED, name="revisions_naming_others"),
            models.Index(RULE_OPENING, name="revisions_by_rule"),
        ]

    @property
    def wording(self) -> Wording:
        return Wording.as_stored({name: getattr(self, name) for name in Wording.model_fields})


class Evidence(models.Model):
    insight = models.ForeignKey(Insight, models.CASCADE, related_name="evidence", db_index=False)
    # Restricted, so that a trajectory goes only through `delete_trajectories`, which also removes its examples.
    trajectory = models.ForeignKey(Trajectory, models.RESTRICT, related_name="evidence")
    # Indexes into the trajectory's steps. The quote stands verbatim in the first.
    steps = models.JSONField()
    quote = models.TextField()
    steps_wasted = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["insight", "trajectory"], name="a_run_counts_once")]
