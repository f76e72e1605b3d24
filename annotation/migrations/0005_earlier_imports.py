from typing import Any

from django.db import migrations


def gather(apps: Any, editor: Any) -> None:
    """What was imported before imports were recorded becomes one of votes and one of grades for each campaign."""
    Import, Vote = (apps.get_model("annotation", name) for name in ("Import", "Vote"))
    for campaign in apps.get_model("annotation", "Campaign").objects.all():
        values = {"campaign": campaign, "created_at": campaign.created_at}
        votes = Vote.objects.filter(item__campaign=campaign, annotator__user=None).exclude(answer="skip")
        found = votes.order_by("pk").values_list("item", "annotator__name", "answer")
        if rows := [[item, worker, answer == "yes"] for item, worker, answer in found]:
            workers = sorted({worker for _, worker, _ in rows})
            votes.update(source=Import.objects.create(name="Earlier votes", votes=rows, workers=workers, **values))
        if grades := list(campaign.items.exclude(given_grade=None).order_by("pk").values_list("pk", "given_grade")):
            Import.objects.create(name="Earlier grades", grades=grades, **values)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_imports")]

    operations = [migrations.RunPython(gather)]
