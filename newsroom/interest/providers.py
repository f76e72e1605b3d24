"""Who made a set of labels. Two providers mean different things by one word."""

import re

from newsroom.models.publishers import GOOGLE
from newsroom.posts import printable
from ranking.learning.interest.articles import trim
from ranking.vision import schema


def provider_key(name: str) -> str:
    key = " ".join(printable(name).casefold().split())[:64]
    return GOOGLE if re.fullmatch(r"google( cloud)?( vision)?( api)?|cloud vision", key) else key


def provider_name(key: str) -> str:
    return "Photodesk" if key == schema.VOCABULARY else key.title() or "an unnamed provider"


def own_words() -> set[str]:
    from ranking.vision.labels import Labeller

    return {trim(str(name)) for name in Labeller.shipped().names}
