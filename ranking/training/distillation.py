"""What the teacher passes on: labels, and a grade for every picture. Both are model-labelled."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ranking.labels import Labeller
from ranking.training import regression
from ranking.training.dataset import Dataset
from ranking.training.feature_cache import FeatureCache

VOCABULARY = Path(__file__).with_name("vocabulary.txt")
NEWS = (
    "an associated press news photo",
    "professional photojournalism photograph",
    "reuters getty images editorial photo",
    "an award winning documentary photograph",
)
NOT_NEWS = (
    *("a selfie", "an amateur phone snapshot", "a blurry low quality photo", "an instagram photo of my friends"),
    *("a photo of my food", "a product for sale on ebay", "a meme with text", "an advertisement poster"),
    *("a screenshot", "a collage of several photos", "a cartoon or graphic", "a quote written over a picture"),
)
# Turns the teacher's cosines into logits.
SHARPENING = 100
# Some phrases lie near every picture. This share of each label's mean logit is taken off.
LEVELLING = 0.6


@dataclass(frozen=True, eq=False)
class Distillation:
    seen: dict[str, np.ndarray]  # the teacher's vector for each file
    labels: dict[str, np.ndarray]  # and for each label
    newsward: np.ndarray  # the direction from NOT_NEWS to NEWS

    @classmethod
    def of(cls, dataset: Dataset, feature_cache: FeatureCache) -> "Distillation":
        real = dataset.take(dataset.unchanged)
        phrases = vocabulary()
        return cls(
            dict(zip(real["file"].tolist(), feature_cache.ask_teacher(real.examples), strict=True)),
            dict(zip(phrases, feature_cache.read_phrases(list(phrases.values())), strict=True)),
            feature_cache.read_phrases(NEWS).mean(axis=0) - feature_cache.read_phrases(NOT_NEWS).mean(axis=0),
        )

    def labeller(self, dataset: Dataset) -> Labeller:
        real = dataset.take(dataset.unchanged)
        logits = SHARPENING * self._vectors(real) @ np.transpose(list(self.labels.values()))
        head = regression.ridge(real.batch.embeddings, logits - LEVELLING * logits.mean(axis=0), None, 0.025)
        return Labeller(np.array(list(self.labels)), head.weights, head.bias)

    def grades(self, dataset: Dataset) -> np.ndarray:
        """The grade of each example's file, as the teacher extends it from the few pictures that have one."""
        vectors = self._vectors(dataset)
        inputs = np.column_stack([vectors, vectors @ self.newsward])
        scales = np.append(np.full(vectors.shape[1], 0.025), 0.2)
        graded = dataset.unchanged & ~np.isnan(dataset["grade"])
        return regression.ridge(inputs[graded], dataset["grade"][graded], None, scales)(inputs)

    def _vectors(self, dataset: Dataset) -> np.ndarray:
        return np.array([self.seen[example.file] for example in dataset.examples])


def vocabulary() -> dict[str, str]:
    """Each label, and the phrase that describes it."""
    lines = (line.partition(": ") for line in VOCABULARY.read_text("utf-8").splitlines() if not line.startswith("#"))
    return {label: phrase or f"a photo of a {label}" for label, _, phrase in lines}
