"""Search by picture. A "look" is an embedding short enough for a URL, so a search is shared and no file is kept."""

import numpy as np
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from ranking.errors import Refusal
from ranking.models import Analysis
from ranking.vision import schema

STACKS = 100
# Below this, pictures share little but their colours.
MIN_COSINE = 0.25


def look_of_file(data: bytes) -> str:
    from ranking.vision import backbone
    from ranking.vision.decode import decode
    from ranking.vision.views import Views

    token = backbone.embed(Views.of(decode(data).rgb).rgb)[schema.CLASS_TOKEN].astype(np.float32)
    return urlsafe_base64_encode(np.round(token * 127 / np.abs(token).max()).astype(np.int8).tobytes())


def read_look(text: str) -> np.ndarray:
    try:
        look = np.frombuffer(urlsafe_base64_decode(text), np.int8)
    except ValueError:
        look = np.empty(0, np.int8)
    if len(look) != schema.CLASS_TOKEN.stop or not look.any():
        raise Refusal("The address of this search by picture is damaged or cut short.")
    return look.astype(np.float32)


def look_of_entry(pk: int) -> np.ndarray:
    embedding = Analysis.objects.filter(picture__entries=pk).values_list("embedding", flat=True).first()
    if embedding is None:
        raise Refusal("The picture to compare with is no longer here.")
    return np.frombuffer(embedding, np.float16)


def nearest(look: np.ndarray) -> dict[int, float]:
    """Cosines by stack."""
    from ranking import similar

    return {stack: cosine for stack, cosine in similar.nearest(look, STACKS) if cosine >= MIN_COSINE}
