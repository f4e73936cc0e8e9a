import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("extraction", "0006_catch_subjects"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="extraction",
            name="held",
        ),
        migrations.AddField(
            model_name="extraction",
            name="command",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="extraction",
            name="focus",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="extraction",
            name="merged",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="extraction",
            name="stage",
            field=models.CharField(
                choices=[("planning", "Planning"), ("reading", "Reading"), ("merging", "Merging")],
                default="planning",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="reading",
            name="extraction",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="readings",
                to="extraction.extraction",
            ),
        ),
        migrations.AddField(
            model_name="reading",
            name="note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="reading",
            name="verdict",
            field=models.CharField(
                blank=True,
                choices=[
                    ("cause_not_visible", "The log does not show the cause"),
                    ("label_wrong", "The outcome may be wrong"),
                    ("label_partly_wrong", "The agent made a mistake, but what was expected may be wrong too"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="OpenCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("plan", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("ready", "Ready"),
                            ("sent", "Sent"),
                            ("answered", "Answered"),
                        ],
                        default="planned",
                        max_length=10,
                    ),
                ),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                ("ticket", models.UUIDField(default=uuid.uuid4)),
                ("talk", models.JSONField(default=dict)),
                (
                    "extraction",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="open_calls",
                        to="extraction.extraction",
                    ),
                ),
            ],
        ),
    ]
