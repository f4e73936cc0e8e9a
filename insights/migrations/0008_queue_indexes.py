from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0007_compared_and_words"),
        ("teams", "0002_key_maker_and_salt"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="insight",
            name="queue_counts",
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(
                condition=models.Q(("pending", True)),
                fields=["project", "kind", "status", "skips", "origin", "pending", "id"],
                name="queue_counts",
            ),
        ),
        migrations.AddIndex(
            model_name="insight",
            index=models.Index(
                condition=models.Q(("pending", True)),
                fields=["project", "origin", "status", "-value", "id", "pending"],
                name="queue_by_origin",
            ),
        ),
    ]
