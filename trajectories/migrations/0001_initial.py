import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import teams.fields
import teams.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("teams", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(choices=[("logs", "Logs"), ("rules", "Rules")], max_length=10)),
                ("options", models.JSONField(default=dict)),
                ("actor_kind", models.CharField(max_length=10)),
                ("actor", models.CharField(max_length=254)),
                ("records_read", models.PositiveBigIntegerField(default=0)),
                ("is_read", models.BooleanField(default=False)),
                ("trajectories", models.PositiveIntegerField(default=0)),
                ("extended", models.PositiveIntegerField(default=0)),
                ("insights", models.PositiveIntegerField(default=0)),
                ("duplicates", models.PositiveIntegerField(default=0)),
                ("problems", models.JSONField(default=list)),
                ("problem_count", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="uploads", to="jobs.job"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="teams.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trajectory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.TextField(blank=True)),
                ("digest", models.CharField(max_length=32)),
                ("lineage", models.CharField(max_length=32)),
                ("source", models.CharField(max_length=40)),
                (
                    "outcome",
                    models.CharField(
                        choices=[("success", "Success"), ("failure", "Failure"), ("unknown", "Unknown")],
                        default="unknown",
                        max_length=10,
                    ),
                ),
                ("outcome_is_set", models.BooleanField(default=False)),
                (
                    "claimed",
                    models.CharField(
                        choices=[("success", "Success"), ("failure", "Failure"), ("unknown", "Unknown")],
                        default="unknown",
                        max_length=10,
                    ),
                ),
                ("retrieval_id", models.CharField(blank=True, max_length=64)),
                ("step_count", models.PositiveIntegerField()),
                ("error_count", models.PositiveIntegerField()),
                ("mined", models.BooleanField(default=False)),
                ("started_at", models.DateTimeField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("context", models.JSONField(default=dict)),
                ("task", models.TextField(blank=True)),
                ("steps_json", teams.fields.JSONTextField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trajectories",
                        to="teams.project",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="trajectories.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("salt", models.CharField(blank=True, default=teams.models.new_salt, max_length=32)),
                ("trajectories", models.PositiveIntegerField(default=0)),
                ("extended", models.PositiveIntegerField(default=0)),
                ("duplicates", models.PositiveIntegerField(default=0)),
                ("problem_count", models.PositiveIntegerField(default=0)),
                ("note", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "upload",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="trajectories.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="trajectories.uploadfile",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["project", "-created_at"], name="trajectorie_project_08c0ca_idx"),
        ),
        migrations.AddIndex(
            model_name="trajectory",
            index=models.Index(fields=["project", "lineage"], name="trajectorie_project_335cd3_idx"),
        ),
        migrations.AddIndex(
            model_name="trajectory",
            index=models.Index(
                fields=["project", "-id", "outcome", "source", "error_count"], name="trajectorie_project_934bf9_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="trajectory",
            index=models.Index(fields=["project", "started_at"], name="trajectorie_project_dd4801_idx"),
        ),
        migrations.AddIndex(
            model_name="trajectory",
            index=models.Index(
                condition=models.Q(("mined", False)), fields=["project", "id"], name="trajectories_to_mine"
            ),
        ),
        migrations.AddIndex(
            model_name="trajectory",
            index=models.Index(
                condition=models.Q(("retrieval_id", ""), _negated=True),
                fields=["retrieval_id"],
                name="trajectories_retrieval",
            ),
        ),
        migrations.AddConstraint(
            model_name="trajectory",
            constraint=models.UniqueConstraint(fields=("project", "digest"), name="one_trajectory_per_digest"),
        ),
        migrations.AddIndex(
            model_name="uploadfile",
            index=models.Index(
                condition=models.Q(("salt", ""), _negated=True), fields=["created_at"], name="files_not_yet_erased"
            ),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.UniqueConstraint(fields=("file", "number"), name="one_chunk_per_number"),
        ),
    ]
