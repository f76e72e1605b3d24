"""What 0.1.0 ranked gets its deep analysis, best first and behind all other work."""

from typing import Any

from django.db import migrations
from django.db.models import Max

BACKGROUND = 2


def queue(apps: Any, editor: Any) -> None:
    DeepAnalysis = apps.get_model("ranking", "DeepAnalysis")
    entries = apps.get_model("newsroom", "Entry").objects.all()
    entries.update(provisional=True)
    scores = entries.values_list("picture").annotate(score_=Max("score"))
    jobs = (DeepAnalysis(pk=picture, priority=BACKGROUND, urgency=score) for picture, score in scores)
    DeepAnalysis.objects.bulk_create(jobs, batch_size=2000, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0006_deep_analysis")]

    operations = [migrations.RunPython(queue, elidable=True)]
