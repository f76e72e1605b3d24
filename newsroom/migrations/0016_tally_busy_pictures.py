"""The workers count the posts of the busiest pictures, so that no editor's first decision has to."""

from typing import Any

from django.db import migrations
from django.db.models import Count


def refresh_busy_pictures(apps: Any, editor: Any) -> None:
    Attachment, Copy = (apps.get_model("newsroom", name) for name in ("Attachment", "Copy"))
    counted = Attachment.objects.values("arrival__picture").annotate(count=Count("pk")).filter(count__gte=100)
    Copy.objects.filter(picture__in=counted.values("arrival__picture")).update(dirty=True)


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0015_tallies")]

    operations = [migrations.RunPython(refresh_busy_pictures, elidable=True)]
