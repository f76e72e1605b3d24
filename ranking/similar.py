import numpy as np

from ranking import index
from ranking.learning.linear import unit
from ranking.learning.neighbours import sketch
from ranking.models import Analysis, Picture
from ranking.vision.schema import CLASS_TOKEN

MAX_READ = 8000  # pictures looked at, however many are copies of one another


def nearest(embedding: np.ndarray | bytes | memoryview, count: int) -> list[tuple[int, float]]:
    """The stacks most like an embedding, with their cosines, nearest first. Its own stack is among them."""
    query = _class_token(embedding)
    # Sketches are rough, so twice as many stacks are measured exactly as are wanted.
    wanted = 2 * count
    reach = 2 * wanted
    while True:
        with index.current() as neighbours:
            (found,) = neighbours.by_sketch(sketch(query[None]), max(1, reach))
        stack_of = dict(Picture.objects.filter(id__in=found, stack__isnull=False).values_list("id", "stack_id"))
        best = {stack_of[picture]: picture for picture in reversed(found) if picture in stack_of}
        if len(best) >= wanted or len(found) < reach / 2 or reach >= MAX_READ:
            break
        reach = min(4 * reach, MAX_READ)

    chosen = sorted(best.values(), key=lambda picture: -found[picture])[:wanted]
    cosines = []
    for picture, stored in Analysis.objects.filter(picture__in=chosen).values_list("picture_id", "embedding"):
        vector = _class_token(stored)
        if vector.shape == query.shape:  # otherwise it is an earlier model's, and waits to be analysed again
            cosines.append((stack_of[picture], float(unit(vector) @ unit(query))))
    return sorted(cosines, key=lambda pair: (-pair[1], pair[0]))[:count]


def _class_token(embedding: np.ndarray | bytes | memoryview) -> np.ndarray:
    values = embedding if isinstance(embedding, np.ndarray) else np.frombuffer(embedding, np.float16)
    return values[CLASS_TOKEN].astype(np.float32)
