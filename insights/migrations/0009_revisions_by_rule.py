from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0008_queue_indexes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                models.Func("rule", template="SUBSTR(%(expressions)s, 1, 100)"), name="revisions_by_rule"
            ),
        ),
    ]
