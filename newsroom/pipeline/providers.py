"""Who made a set of labels. Two providers mean different things by one word."""

import re
from collections.abc import Collection

from newsroom.core.text import clean_text
from newsroom.models.publishers import GOOGLE
from newsroom.models.services import Labelling
from ranking import prepared
from ranking.learning.interest.articles import tidy
from ranking.models import Picture
from ranking.vision import schema


def provider_key(name: str) -> str:
    key = " ".join(clean_text(name).casefold().split())[:64]
    return GOOGLE if re.fullmatch(r"google( cloud)?( vision)?( api)?|cloud vision", key) else key


def provider_name(key: str) -> str:
    return "Photodesk" if key == schema.VOCABULARY else key.title() or "an unnamed provider"


def own_words() -> set[str]:
    from ranking.labels import Labeller

    return {tidy(str(name)) for name in Labeller.deep().names}


def labels_of(picture_ids: Collection[int]) -> dict[int, list[str]]:
    """Google's labels, likeliest first. They are another vocabulary than Analysis.labels, and never stand in for it."""
    ids = dict(prepared.fetch(lambda: Picture.objects.filter(pk__in=picture_ids).values_list("sha256", "pk")))
    rows = prepared.fetch(lambda: Labelling.objects.filter(pk__in=ids).values_list("pk", "labels"))
    return {ids[sha256]: [label for label, _ in labels] for sha256, labels in rows if labels}
