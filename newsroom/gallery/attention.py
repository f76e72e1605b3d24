"""What an editor passed over in making a pick. It is noted at the time, since a new model changes the order."""

from collections.abc import Collection

from newsroom.models import Entry, Story, Verdict
from ranking.learning.retraining import attention


def passed_over(story: Story, picked: Collection[int]) -> list[int]:
    """The pictures around these entries in the gallery's default order, where each scene shows only its best shot."""
    kept = story.entries.filter(verdict=Verdict.KEPT).order_by("-overall", "pk")
    order, scenes = [], set()
    for pk, scene in kept.values_list("pk", "scene")[: attention.MAX_DEPTH]:
        if scene is None or scene not in scenes or pk in picked:
            order.append(pk)
        scenes.add(scene)
    near = Entry.objects.filter(pk__in=attention.beside(order, picked))
    return sorted(near.values_list("picture", flat=True))
