"""A stored shortlist keeps the order that it was shown and exported in, and entries learn who is anonymous."""

from typing import Any

from django.db import migrations


def order(apps: Any, editor: Any) -> None:
    Copy = apps.get_model("newsroom", "Copy")
    picks = Copy.objects.filter(status="picked").order_by("-entry__overall", "entry", "pk").values_list("pk", flat=True)
    Copy.objects.bulk_update([Copy(pk=pk, position=n) for n, pk in enumerate(picks, 1)], ["position"], batch_size=500)


def mark_anonymous(apps: Any, editor: Any) -> None:
    Entry, Permission = (apps.get_model("newsroom", name) for name in ("Entry", "Permission"))
    Entry.objects.filter(permission_step__in=Permission.objects.filter(anonymous=True).values("pk")).update(
        anonymous=True
    )


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0010_finishing")]

    operations = [migrations.RunPython(step, elidable=True) for step in (order, mark_anonymous)]
