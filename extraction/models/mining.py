from django.db import models

from insights.models import Insight
from teams.fields import JSONTextField
from teams.models import Project
from trajectories.models import Trajectory


class StoredObservation(models.Model):
    """What a miner saw in one run. Only the latest of each key are kept, so concluding never costs more with age."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trajectory = models.ForeignKey(Trajectory, models.CASCADE, related_name="+")
    key = models.CharField(max_length=32)
    kind = models.CharField(max_length=30)
    # True until its key has been concluded from.
    fresh = models.BooleanField(default=True)
    observation_json = JSONTextField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "key", "-id"]),
            models.Index(fields=["project", "key"], condition=models.Q(fresh=True), name="fresh_observations"),
        ]


class StoredFootprint(models.Model):
    """A run's `Footprint`. Unlike an observation, it stays for as long as the run does."""

    trajectory = models.OneToOneField(Trajectory, models.CASCADE, primary_key=True, related_name="footprint")
    # A digest. Empty if the run names no agent.
    agent = models.CharField(max_length=32, blank=True)
    # The miners' version when they read the run.
    version = models.PositiveIntegerField(default=0, db_index=True)
    footprint_json = JSONTextField()


class StoredHabit(models.Model):
    """The habit that a contrast rule teaches. Its situation and action are digests, as in a footprint."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    signature = models.CharField(max_length=64)
    relation = models.CharField(max_length=10)
    situation = models.CharField(max_length=32)
    action = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "signature"], name="one_habit_per_signature")]


class StoredBan(models.Model):
    """The action, as a digest, that a mined rule advises against because it does not work."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    signature = models.CharField(max_length=64)
    action = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "signature"], name="one_ban_per_signature")]


class Alias(models.Model):
    """A signature whose wording an insight already had. It keeps leading there if later runs word it differently."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    signature = models.CharField(max_length=64)
    insight = models.ForeignKey(Insight, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "signature"], name="one_alias_per_signature")]


class NamedLesson(models.Model):
    """One of several lessons that a key has given, so that it can be withdrawn when the key no longer gives it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    signature = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key", "signature"], name="one_row_per_lesson")]
