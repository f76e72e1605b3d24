from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0016_tally_busy_pictures")]

    operations = [
        migrations.AddIndex(
            "arrival",
            models.Index(
                condition=models.Q(("state", "waiting")), fields=["story", "priority", "id"], name="arrival_lanes"
            ),
        ),
    ]
