from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ranking", "0004_learning_from_picks")]

    operations = [
        # Every picture stored so far is stale, and no later one.
        migrations.AddField("picture", "stale", models.BooleanField(default=True)),
        migrations.AlterField("picture", "stale", models.BooleanField(default=False)),
        migrations.AddIndex(
            "picture", models.Index(condition=models.Q(("stale", True)), fields=["id"], name="picture_stale")
        ),
    ]
