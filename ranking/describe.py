"""From a decoded picture to all the features that are stored for it."""

import math
from dataclasses import dataclass

import numpy as np

from ranking import faces
from ranking.labels import Labeller
from ranking.learning.model import Model
from ranking.vision import backbone, encoder, ocr, synthetic, technical, visual
from ranking.vision.decode import Frame
from ranking.vision.schema import FEATURES
from ranking.vision.views import Views


@dataclass(frozen=True, eq=False)
class Description:
    features: np.ndarray  # float32, as in schema.FEATURES; NaN where not measured
    embedding: np.ndarray  # float16
    labels: list[tuple[str, float]]  # likeliest first


def describe(frame: Frame) -> Description:
    features, embedding = measure(frame)
    # OCR costs several times all the rest.
    if Model.starter().spam.worth_reading(features[None], embedding[None])[0]:
        features[FEATURES.index("caption_words")] = ocr.caption_words(frame.rgb)
    return Description(features, embedding, Labeller.shipped().label(embedding))


def describe_deeply(frame: Frame) -> tuple[np.ndarray, list[tuple[str, float]]]:
    """The deep embedding, in float16, and its labels. This waits for the model: see `weights.DEEP.is_ready`."""
    embedding = encoder.embed(frame.rgb)
    return embedding, Labeller.deep().label(embedding)


def measure(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The features and the embedding, without OCR."""
    views = Views.of(frame.rgb)
    embedding, patches = backbone.look(frame.rgb)
    found = {
        **visual.measure(views, frame.width, frame.height, faces.centres(patches)),
        **synthetic.measure(views),
        **technical.measure(views),
        "caption_words": math.nan,
    }
    return np.array([found[name] for name in FEATURES], np.float32), embedding
