"""Keeping a tuned model's scores on the starter's scale, so that 80 means the same under every version."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solve

from ranking.learning.batch import Batch
from ranking.learning.linear import Linear
from ranking.learning.tuned import Tuned, log_odds, looks

MIN_STORY = 10
# Added to the variance of each column of the embedding, in units of their mean.
SHRINKAGE = 2.0
# Of the starter's log-odds in stories to come. Without it, a desk whose pictures are all alike would flatten them.
UNSEEN_SPREAD = 0.5


def level(model: Tuned, stories: Sequence[Batch]) -> Tuned:
    """With the starter's spread within stories, and its median in each. A taste then only reorders a story."""
    wanted, found = ([log_odds(each.predict(story).score) for story in stories] for each in (model.starter, model))
    scale = np.hypot(_spread(wanted), UNSEEN_SPREAD) / np.hypot(_spread(found), model.weights[0] * UNSEEN_SPREAD)
    gaps = np.array([np.median(old) - scale * np.median(new) for old, new in zip(wanted, found, strict=True)])
    shift = _shift([story.embeddings.astype(np.float32) for story in stories], gaps)
    weights = scale * model.taste.weights
    weights[: len(shift.weights)] += shift.weights
    taste = Linear(weights, np.array(scale * model.taste.bias + shift.bias))
    usual = np.concatenate([taste(story.embeddings, looks(story)) for story in stories]).mean()
    return replace(model, weights=scale * model.weights, taste=taste, usual_taste=float(usual))


def _spread(stories: list[np.ndarray]) -> float:
    return float(np.concatenate([scores - scores.mean() for scores in stories]).std())


def _shift(stories: list[np.ndarray], gaps: np.ndarray) -> Linear:
    """Adds its gap to each story, along the directions that tell stories apart and vary least inside them."""
    means = np.array([story.mean(axis=0) for story in stories])
    centre, weights = means.mean(axis=0), np.zeros(means.shape[1], np.float32)
    if len(stories) > 1:
        within = np.concatenate([story - mean for story, mean in zip(stories, means, strict=True)])
        covariance = within.T @ within / len(within)
        covariance[np.diag_indices_from(covariance)] += SHRINKAGE * covariance.diagonal().mean() + 1e-9
        directions = solve(covariance, (means - centre).T, assume_a="pos")
        # The added identity leaves a gap open between stories that look alike, where closing it would reorder them.
        weights += directions @ solve((means - centre) @ directions + np.eye(len(gaps)), gaps - gaps.mean())
    return Linear(weights, np.array(gaps.mean() - centre @ weights))
