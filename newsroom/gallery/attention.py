"""What an editor passed over in making a pick. It is noted at the time, since a new model changes the order."""

from collections.abc import Collection

from newsroom.models import Entry, Story, Verdict
from ranking import prepared
from ranking.learning.retraining import attention


def passed_over(story: Story, picked: Collection[int]) -> list[int]:
    """The pictures around these entries in the gallery's default order, where each scene shows only its best shot."""
    head = prepared.fetch(
        lambda: (
            Entry.objects.filter(story=story, verdict=Verdict.KEPT)
            .order_by("-overall", "pk")
            .values_list("pk", "scene")
        ),
        attention.MAX_DEPTH,
    )
    order, scenes = [], set()
    for pk, scene in head:
        if scene is None or scene not in scenes or pk in picked:
            order.append(pk)
        scenes.add(scene)
    near = attention.beside(order, picked)
    return sorted(prepared.fetch(lambda: Entry.objects.filter(pk__in=near).values_list("picture", flat=True)))
