"""All that is learnt from a picture's file, from one decode."""

from dataclasses import dataclass
from typing import Any

import cv2

from ranking import faces, faults
from ranking.describe import Description, describe
from ranking.labels import Labeller
from ranking.learning.model import Model
from ranking.vision import backbone, renditions
from ranking.vision.decode import Source, decode
from ranking.vision.fingerprint import fingerprint, phash
from ranking.vision.metadata import read_metadata

cv2.setNumThreads(1)  # there is a process a core already


@dataclass(frozen=True)
class Reading:
    format: str
    width: int
    height: int
    metadata: dict[str, Any]
    description: Description
    phash: int
    fingerprint: bytes
    renditions: dict[str, bytes]


def load() -> None:
    """Have every model that `read` needs in memory."""
    with faults.loading_models():
        backbone.load()
        Model.starter()
        Labeller.shipped()
        faces.head()


def read(data: bytes) -> Reading:
    source = Source.of(data)
    frame = decode(source)
    return Reading(
        format=frame.format,
        width=frame.width,
        height=frame.height,
        metadata=read_metadata(source),
        description=describe(frame),
        phash=phash(frame),
        fingerprint=fingerprint(frame),
        renditions={"thumbnail": renditions.thumbnail(frame), "preview": renditions.preview(frame)},
    )
