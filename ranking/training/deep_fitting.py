"""Fits the deep heads to a deepened dataset. docs/accuracy.md says on which pictures the settings were chosen."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ranking.learning import scaling, spam
from ranking.learning.flaws import SIGNS, Flaws
from ranking.learning.linear import Linear
from ranking.learning.model import Model
from ranking.learning.ranker import PRESS_DOUBT, Ranker
from ranking.training import fitting, regression
from ranking.training.dataset import Dataset
from ranking.training.prompts import Prompts

# The say of the embedding as a whole, and of the prompts' directions in it.
IMPRESSION_SCALES = (1.2, 0.6)
PRESS_SCALE = 2.0
SPAM_SCALES = (1.75, 0.9)
# Few tweets are good, so pictures that news sites ran stand in for more. Logos and stock are among them, so each
# counts for little.
PUBLISHED_GRADE, PUBLISHED_WEIGHT = 2.5, 0.05
DAMAGE_GRADES = 0.3
OPINION_GRADES = 0.6
# Three outlets teach mostly their own subjects, so the prompts have the larger part in what counts as staff style.
FITTED_STYLE, PROMPTED_STYLE = 0.3, 2.0
# The staff-style bonus sets in above this share of the tweets.
STYLE_QUANTILE = 0.95
PRESS_WEIGHT = 0.33
# The deep embedding sees grain and bad light, and knows when they are part of a great picture. Slight blur it misses.
FLAW_SHARES = {"blur": 1.0, "noise": 0.5, "compression": 0.7, "exposure": 0.5}
# Added to every log-odds of spam: it catches about one more in a hundred, and loses no more good photographs.
SUSPICION = 0.1

Regression = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Linear]


def fit(dataset: Dataset, prompts: Prompts, published: np.ndarray) -> Model:
    """`published` holds the embeddings of news articles' pictures."""
    return Model(_spam_filter(dataset, prompts), _ranker(dataset, prompts, published), _flaws(dataset))


def _together(columns: np.ndarray, scale: float) -> np.ndarray:
    """Scales that give these columns one say between them. Standardising each would blow up the quiet ones."""
    spreads = columns.std(axis=0, dtype=np.float32)
    return scale * spreads / np.linalg.norm(spreads)


def _prompted(
    method: Regression,
    embeddings: np.ndarray,
    directions: np.ndarray,
    scales: tuple[float, float],
    targets: np.ndarray,
    weights: np.ndarray,
) -> Linear:
    """A head on the embedding that is held back less along these directions."""
    blocks = embeddings, embeddings @ directions
    head = method(np.hstack(blocks), targets, weights, np.concatenate(list(map(_together, blocks, scales))))
    own, along = np.split(head.weights, [len(directions)])
    return Linear((own + directions @ along).astype(np.float32), head.bias)


def _ranker(dataset: Dataset, prompts: Prompts, published: np.ndarray) -> Ranker:
    embeddings = dataset.batch.embeddings.astype(np.float32)
    # Spam has a filter of its own, so most of the weight goes to telling photographs apart.
    weights = np.select([dataset.unchanged, dataset.reframed | dataset.damaged], [0.7, 0.15])
    weights *= dataset.within("tweets") * np.where(dataset.spam, 0.3, 1)
    inputs = np.vstack([embeddings, published])
    targets = np.append(dataset["grade"] - DAMAGE_GRADES * dataset.damaged, np.full(len(published), PUBLISHED_GRADE))

    def impression(rows: np.ndarray) -> Linear:
        counted = np.append(weights * rows, np.full(len(published), PUBLISHED_WEIGHT))
        return _prompted(regression.ridge, inputs, prompts.newsward, IMPRESSION_SCALES, targets, counted)

    finish, press = _finish_head(dataset, embeddings), _press_head(dataset, embeddings, prompts)
    return replace(fitting.with_trees(dataset, impression, finish, press), press_weight=PRESS_WEIGHT)


def _finish_head(dataset: Dataset, embeddings: np.ndarray) -> Linear:
    """People's opinion of technical quality, less what the picture shares with damaged copies."""
    rated, scales = ~np.isnan(dataset["opinion"]), _together(embeddings, 1)
    opinions = OPINION_GRADES * (dataset["opinion"][rated] - dataset["opinion"][rated].mean())
    liked = regression.ridge(embeddings[rated], opinions, None, scales)
    pairs = dataset.damaged + np.bincount(dataset.parents[dataset.damaged], minlength=len(embeddings))
    sound = regression.ridge(embeddings, -DAMAGE_GRADES * dataset.damaged, pairs, scales)
    return Linear(liked.weights + sound.weights, liked.bias + sound.bias)


def _press_head(dataset: Dataset, embeddings: np.ndarray, prompts: Prompts) -> Linear:
    """Photographs count only reframed: their shape would give them away."""
    tweets = dataset.within("tweets") & dataset.unchanged
    weights = 0.5 * dataset.reframed + 0.3 * (tweets & dataset.spam)
    fitted = regression.logistic(embeddings, dataset.within("press"), weights, _together(embeddings, PRESS_SCALE))
    direction = prompts.documentary[:, 0]
    slopes = FITTED_STYLE * fitted.weights + PROMPTED_STYLE * direction / np.std(
        embeddings[dataset.unchanged] @ direction
    )
    bias = PRESS_DOUBT - np.quantile(embeddings[tweets] @ slopes, STYLE_QUANTILE)
    # The measures get no say, or a blurred copy could gain by them.
    return Linear(np.pad(slopes, (0, len(scaling.NAMES))), np.array(bias))


def _spam_filter(dataset: Dataset, prompts: Prompts) -> spam.SpamFilter:
    is_spam, embeddings = dataset.spam, dataset.batch.embeddings.astype(np.float32)
    weights = np.select(
        [dataset.unchanged, dataset.synthetic, dataset["change"] == "reframed again"], [1, 0.3, 0], 0.55
    )
    weights[dataset.unchanged & dataset.within("tweets")] *= 3.5  # the most like what users will meet
    weights[dataset["change"] == "graphic"] = 0  # cut-outs would teach that a studio's plain ground is spam

    def head(classes: np.ndarray, weights: np.ndarray) -> Linear:
        found = _prompted(regression.logistic, embeddings, prompts.sorts, SPAM_SCALES, classes, weights)
        # The paper's measures and their classifier add nothing to this embedding, so their rows are zero.
        return Linear(
            np.pad(found.weights.reshape(embeddings.shape[1], -1), ((0, len(scaling.NAMES) + 1), (0, 0))), found.bias
        )

    kinds = np.argmax([dataset["kind"] == kind for kind in spam.NAMED_KINDS], axis=0)
    unused = Linear(np.zeros(len(scaling.NAMES), np.float32), np.zeros(()))
    detector = head(is_spam, weights)
    return spam.SpamFilter(unused, replace(detector, bias=detector.bias + SUSPICION), head(kinds, weights * is_spam))


def _flaws(dataset: Dataset) -> Flaws:
    flaws = fitting.flaws(dataset)
    return replace(flaws, weights=flaws.weights * [[FLAW_SHARES[flaw]] for flaw, _ in SIGNS.values()])
