import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import teams.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("teams", "0001_initial"),
        ("trajectories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bank",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="bank",
                        serialize=False,
                        to="teams.project",
                    ),
                ),
                ("release", models.PositiveIntegerField(default=0)),
                ("version", models.PositiveBigIntegerField(default=0)),
                ("encoder", models.CharField(blank=True, max_length=300)),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("verb", models.CharField(max_length=12)),
                ("actor", models.CharField(max_length=254)),
                ("before", models.JSONField(default=dict)),
                ("withdrew", models.JSONField(default=list)),
                ("undone", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="teams.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Insight",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.CharField(max_length=100)),
                (
                    "origin",
                    models.CharField(
                        choices=[("authored", "Authored"), ("mined", "Mined"), ("model", "Model")], max_length=10
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("merged", "Merged"),
                            ("retired", "Retired"),
                        ],
                        default="candidate",
                        max_length=10,
                    ),
                ),
                ("pending", models.BooleanField(default=True)),
                ("skips", models.PositiveIntegerField(default=0)),
                ("reason", models.CharField(blank=True, max_length=500)),
                ("signature", models.CharField(blank=True, max_length=64)),
                ("kind", models.CharField(blank=True, max_length=30)),
                ("why", models.TextField(blank=True)),
                ("flags", models.JSONField(default=list)),
                ("group", models.PositiveBigIntegerField(null=True)),
                ("evidence_count", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("steps_wasted", models.PositiveIntegerField(default=0)),
                ("confidence", models.FloatField(default=0)),
                ("value", models.FloatField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "last_decision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="insights",
                        to="insights.decision",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="sources",
                        to="insights.insight",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="insights",
                        to="teams.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("steps", models.JSONField()),
                ("quote", models.TextField()),
                ("steps_wasted", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "trajectory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="evidence",
                        to="trajectories.trajectory",
                    ),
                ),
                (
                    "insight",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evidence",
                        to="insights.insight",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("summary", models.CharField(max_length=200)),
                ("actor", models.CharField(max_length=254)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="releases",
                        to="teams.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Retrieval",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("task", models.TextField()),
                ("context", models.JSONField(default=dict)),
                ("k", models.PositiveSmallIntegerField(default=5)),
                ("max_tokens", models.PositiveIntegerField(null=True)),
                ("channel", models.CharField(blank=True, max_length=50)),
                ("release", models.PositiveIntegerField()),
                ("served", models.JSONField(default=list)),
                ("served_count", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("unanswered", models.BooleanField(default=False)),
                ("withheld", models.JSONField(default=list)),
                ("assignments", models.JSONField(default=list)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("success", "Success"), ("failure", "Failure"), ("unknown", "Unknown")],
                        default="unknown",
                        max_length=10,
                    ),
                ),
                (
                    "outcome_source",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "None"),
                            (1, "an uploaded trajectory"),
                            (2, "feedback"),
                            (3, "an outcome set on its trajectory"),
                        ],
                        default=0,
                    ),
                ),
                ("marks", models.JSONField(default=dict)),
                ("vector", models.BinaryField(blank=True, default=b"")),
                ("encoder", models.CharField(blank=True, max_length=300)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="retrievals",
                        to="teams.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("fingerprint", models.CharField(db_index=True, max_length=32)),
                ("author_kind", models.CharField(max_length=10)),
                ("author", models.CharField(max_length=254)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("category", models.CharField(blank=True, max_length=100)),
                ("always", models.BooleanField(default=False)),
                ("priority", models.IntegerField(default=0)),
                ("expires", models.DateField(null=True)),
                ("condition", teams.fields.QuickJSONField(default=dict)),
                ("supersedes", teams.fields.QuickJSONField(default=list)),
                ("conflicts", teams.fields.QuickJSONField(default=list)),
                ("trigger", models.TextField(blank=True)),
                ("rule", models.TextField()),
                ("examples", teams.fields.QuickJSONField(default=list)),
                ("tests", teams.fields.QuickJSONField(default=list)),
                (
                    "insight",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="insights.insight",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.PositiveIntegerField()),
                ("until", models.PositiveIntegerField(null=True)),
                ("withdrawn", models.BooleanField(default=False)),
                ("changed", models.PositiveBigIntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="publications",
                        to="teams.project",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="publications", to="insights.revision"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="insight",
            name="latest",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="insights.revision"
            ),
        ),
        migrations.AddField(
            model_name="insight",
            name="live",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="insights.revision"
            ),
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.CharField(max_length=100)),
                ("times", models.PositiveBigIntegerField()),
                ("last_served_at", models.DateTimeField()),
                ("successes", models.BigIntegerField(db_default=0)),
                ("failures", models.BigIntegerField(db_default=0)),
                ("helpful", models.BigIntegerField(db_default=0)),
                ("harmful", models.BigIntegerField(db_default=0)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="usage",
                        to="teams.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(db_index=False)),
                ("release", models.PositiveIntegerField(null=True)),
                ("rollout_release", models.PositiveIntegerField(null=True)),
                ("rollout_percent", models.PositiveSmallIntegerField(default=0)),
                ("earlier_releases", models.JSONField(default=list)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="channels",
                        to="teams.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "name"), name="one_channel_per_name")],
            },
        ),
        migrations.CreateModel(
            name="ContextKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("values", models.JSONField(default=list)),
                ("last_seen_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="context_keys",
                        to="teams.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "name"), name="one_context_key_per_name")],
            },
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["project", "created_at"], name="insights_de_project_fb43fa_idx"),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(fields=("insight", "trajectory"), name="a_run_counts_once"),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_release_per_number"),
        ),
        migrations.AddIndex(
            model_name="retrieval",
            index=models.Index(
                fields=["project", "-created_at", "served_count"], name="insights_re_project_1f4840_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="retrieval",
            index=models.Index(fields=["project", "outcome", "-created_at"], name="insights_re_project_492345_idx"),
        ),
        migrations.AddIndex(
            model_name="retrieval",
            index=models.Index(
                condition=models.Q(("unanswered", True)), fields=["project", "-created_at"], name="unanswered"
            ),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                condition=models.Q(("conflicts", []), ("supersedes", []), _negated=True),
                fields=["insight"],
                name="revisions_naming_others",
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("insight", "number"), name="one_revision_per_number"),
        ),
        migrations.AddIndex(
            model_name="publication",
            index=models.Index(fields=["project", "changed"], name="insights_pu_project_a039f1_idx"),
        ),
        migrations.AddIndex(
            model_name="publication",
            index=models.Index(fields=["project", "since"], name="insights_pu_project_f5e439_idx"),
        ),
        migrations.AddIndex(
            model_name="publication",
            index=models.Index(fields=["project", "until"], name="insights_pu_project_20475a_idx"),
        ),
        migrations.AddConstraint(
            model_name="publication",
            constraint=models.UniqueConstraint(
                condition=models.Q(("until", None)), fields=("revision",), name="published_once_at_a_time"
            ),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(
                condition=models.Q(("pending", True)), fields=["project", "skips", "-value", "id"], name="queue"
            ),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(
                condition=models.Q(("pending", True)),
                fields=["project", "kind", "status", "skips", "pending"],
                name="queue_counts",
            ),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(
                condition=models.Q(("pending", True), models.Q(("flags", []), _negated=True)),
                fields=["project"],
                name="queue_flagged",
            ),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(
                condition=models.Q(("merged_into__isnull", False)), fields=["merged_into"], name="merged_sources"
            ),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(fields=["project", "status", "-id"], name="insights_in_project_eb860a_idx"),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(fields=["project", "-id"], name="insights_in_project_3e29a2_idx"),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(condition=models.Q(("group__isnull", False)), fields=["group"], name="near_duplicates"),
        ),
        migrations.AddConstraint(
            model_name="insight",
            constraint=models.UniqueConstraint(fields=("project", "slug"), name="one_insight_per_id"),
        ),
        migrations.AddConstraint(
            model_name="insight",
            constraint=models.UniqueConstraint(
                condition=models.Q(("signature", ""), _negated=True),
                fields=("project", "signature"),
                name="one_insight_per_signature",
            ),
        ),
        migrations.AddConstraint(
            model_name="insight",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("live__isnull", False), ("status", "approved")),
                    models.Q(models.Q(("status", "approved"), _negated=True), ("live__isnull", True)),
                    _connector="OR",
                ),
                name="only_approved_insights_are_live",
            ),
        ),
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(fields=["project", "-times", "slug"], name="insights_us_project_349f1b_idx"),
        ),
        migrations.AddConstraint(
            model_name="usage",
            constraint=models.UniqueConstraint(fields=("project", "slug"), name="one_usage_per_insight"),
        ),
    ]
