"""A model that has learnt a desk's taste: the starter's predictions, weighed again and added to."""

from dataclasses import dataclass, replace

import numpy as np

from ranking.learning import archive, social
from ranking.learning.batch import Batch, Depth
from ranking.learning.concepts import Concepts
from ranking.learning.linear import Linear, sigmoid
from ranking.learning.model import DEEP_STAMPS, MAX_REASONS, MIN_REASON, STAMPS, Model
from ranking.learning.predictions import Predictions, by_depth
from ranking.learning.trees import Trees
from ranking.vision.schema import SHARPNESS, VISUAL

FORMAT = "1"
MEASURED = tuple(dict.fromkeys((*VISUAL, *SHARPNESS)))
PICTURE_INPUTS = (*MEASURED, "concepts_yes", "concepts_no")
# What a taste may turn on that the embedding mostly ignores. Blur hardly moves these.
LOOKS = ("faces", "aspect", "thirds", "luminance", "simplicity", "colourfulness", "contrast")
# What `weights` weighs. The first three depend on the picture alone, and the others only rise with social signals.
TERMS = ("starter", "flaws", "picture_trees", "lift", "social_trees")
PLAIN = slice(0, 3)
# Each reason's wording when it counts for a picture, and when against.
WORDING = {
    "taste": ("Like pictures that your desk chose", "Like pictures that your desk turned down"),
    "visual": ("Your desk favours this framing and colour", "Your desk dislikes this framing or colour"),
    "concepts": ("Shows subjects that your desk favours", "Shows subjects that your desk passes over"),
    "flaws": ("", "Has technical flaws"),
    "social": ("Shared by others, or by a widely followed account", ""),
}


@dataclass(frozen=True, eq=False)
class Tuned:
    starter: Model  # a copy, so that a later release's starter does not change this model
    concepts: Concepts
    picture_trees: Trees
    social_trees: Trees
    weights: np.ndarray  # for each of TERMS; none is negative, which keeps the starter's promises
    taste: Linear  # on the embedding and the looks
    classifier: Linear  # on the score's log-odds
    spam_shift: Linear  # on the embedding, added to the starter's log-odds
    # The same, on the starter's deep heads. A model trained without deep analyses has none.
    deep: "Tuned | None" = None
    usual_taste: float = 0  # what `taste` gives the average picture, which is no reason for a score

    @classmethod
    def loads(cls, data: bytes) -> "Tuned":
        model = archive.loads(cls, data, tuning=FORMAT, **STAMPS)
        # Only a model with deep heads has their stamps to check.
        return archive.loads(cls, data, **DEEP_STAMPS) if model.deep else model

    def dumps(self) -> bytes:
        return archive.dumps(self, tuning=FORMAT, **(DEEP_STAMPS if self.deep else STAMPS))

    def predict(self, batch: Batch) -> Predictions:
        return by_depth(batch, self._predict, self.deep._predict if self.deep else None)

    def explain(self, batch: Batch) -> list[tuple[str, float]]:
        """For one picture, the weightiest reasons for its score, each with what it adds to the log-odds."""
        if self.deep and batch.depths[0] != Depth.QUICK:
            return self.deep.explain(batch.deepened())
        first = self.starter.predict(batch)
        term = dict(zip(TERMS, self._terms(batch, first.plain, first.flaws)[0], strict=True))
        weight = dict(zip(TERMS, self.weights, strict=True))
        inputs = picture_inputs(batch, self.concepts.sums(batch.labels))
        moves = weight["picture_trees"] * self.picture_trees.contributions(inputs[0])
        learnt = {
            "taste": self.taste(batch.embeddings.astype(np.float32), looks(batch))[0] - self.usual_taste,
            "visual": moves[: len(MEASURED)].sum(),
            "concepts": moves[len(MEASURED) :].sum(),
            "flaws": term["flaws"],
            "social": term["lift"] + term["social_trees"],
        }
        unshared = replace(batch, social=np.full_like(batch.social, np.nan))
        reasons = [(words, weight["starter"] * move) for words, move in self.starter.explain(unshared)]
        reasons += [(WORDING[name][int(move < 0)], move) for name, move in learnt.items()]
        weightiest = sorted(reasons, key=lambda reason: -abs(reason[1]))[:MAX_REASONS]
        return [(words, float(move)) for words, move in weightiest if abs(move) >= MIN_REASON]

    def _predict(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        first = self.starter.predict(batch)
        terms = self._terms(batch, first.plain, first.flaws)
        plain = terms[:, PLAIN].sum(axis=1) + self.taste(batch.embeddings, looks(batch))
        score = plain + terms[:, PLAIN.stop :].sum(axis=1)
        spam = sigmoid(log_odds(first.spam) + self.spam_shift(batch.embeddings))
        newsworthy = sigmoid(self.classifier(score[:, None])) * (1 - spam)
        flaws = first.flaws * self.weights[:2].sum()
        kinds = self.starter.spam.name(batch.features, batch.embeddings, spam)
        return np.array([sigmoid(plain), sigmoid(score), newsworthy, spam, flaws]), kinds

    def _terms(self, batch: Batch, plain: np.ndarray, flaws: np.ndarray) -> np.ndarray:
        picture = self.picture_trees.predict(picture_inputs(batch, self.concepts.sums(batch.labels)))
        shared = social_gain(self.social_trees, batch.social)
        return np.column_stack([log_odds(plain), flaws, picture, social.lift(batch.social), shared]) * self.weights


def picture_inputs(batch: Batch, concept_sums: np.ndarray) -> np.ndarray:
    """A column for each of PICTURE_INPUTS."""
    return np.column_stack([batch.columns(MEASURED), concept_sums])


def looks(batch: Batch) -> np.ndarray:
    """A column for each of LOOKS. The deep embedding knows subjects far better than colour, so palettes join it."""
    values = np.nan_to_num(batch.columns(LOOKS))
    # A crowd is not twenty portraits, nor a long strip many times a tall picture.
    values[:, :2] = np.minimum(values[:, :2], 2)
    return values if batch.palettes is None else np.hstack([values, batch.palettes])


def social_gain(trees: Trees, signals: np.ndarray) -> np.ndarray:
    """How much more the trees give these signals than none. A missing one is read as zero, the least there is."""
    return trees.predict(np.nan_to_num(signals)) - trees.predict(np.zeros((1, signals.shape[1])))


def log_odds(probability: np.ndarray) -> np.ndarray:
    bounded = np.clip(probability, 1e-300, 1 - 1e-15)
    return np.log(bounded) - np.log1p(-bounded)
