"""From votes, editors' decisions and spam corrections to a tuned model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xgboost

from ranking.learning import social
from ranking.learning.batch import SOCIAL, Batch, Depth
from ranking.learning.linear import Linear
from ranking.learning.model import Model
from ranking.learning.retraining.graded import Corrections, Graded, centred, folds
from ranking.learning.retraining.levelling import MIN_STORY, level
from ranking.learning.retraining.regression import Belief, blend, calibrate, ridge
from ranking.learning.spam import THRESHOLD
from ranking.learning.trees import Trees
from ranking.learning.tuned import LOOKS, PICTURE_INPUTS, TERMS, Tuned, log_odds, looks, picture_inputs, social_gain
from ranking.vision.schema import EDGES, SHARPNESS

# Deep heads are fitted when this share of the pictures has a deep analysis. With less, they would miss too many votes.
MIN_DEEP_SHARE = 0.8
# Half a vote each way keeps the log-odds of a unanimous picture finite, and those of a single vote modest.
SMOOTHING = 0.5
BELIEFS = {
    "starter": Belief(mean=0.6, doubt=0.2, least=0.1, most=3),
    "flaws": Belief(mean=0, doubt=0.2, least=0, most=3),
    "picture_trees": Belief(mean=0.15, doubt=0.1, least=0.02, most=1.2),
    "lift": Belief(mean=0.6, doubt=0.3, least=0.1, most=3),
    "social_trees": Belief(mean=0.3, doubt=0.2, least=0.05, most=1.2),
}
LOOKS_SHARE = 0.15  # of a taste, before any votes; the embedding has the rest
# How much of that rest may go to the palette. The votes choose, since a taste may be for subjects or for colours.
PALETTE_SHARES = (0.05, 0.5, 0.9)
# The stronger the taste that was learnt, the more flaws weigh, so that a blurred copy stays below its original.
BLUR_GUARD = 1.0
# Blur lowers these, so the trees may only ever prefer more of them.
RISING = {*SHARPNESS, *EDGES}
ROUNDS = 40
TREES = {"max_depth": 3, "eta": 0.1, "lambda": 20, "min_child_weight": 4, "max_bin": 64, "base_score": 0, "nthread": 1}
# One correction counts for this many of the uncorrected pictures, which hold the rest of the spam model in place.
CORRECTION_WEIGHT = 30
SPAM_MARGIN = 1.5  # in log-odds
SPAM_PENALTY = 2.0


@dataclass(frozen=True)
class Importance:
    feature: str
    gain: float  # its share of what all splits gained
    cover: float  # its share of the pictures that all splits handled


def fit(
    starter: Model, training: Graded, corrections: Corrections | None = None, stories: Sequence[Batch] = ()
) -> tuple[Tuned, list[Importance]]:
    """Quick heads, and deep ones too if enough pictures allow. The importances are those of the deepest.

    `stories` are samples of those whose scores are to stay level.
    """
    model, importances = _fit(replace(starter, deep=None), training, corrections, stories)
    if starter.deep and (training.batch.depths != Depth.QUICK).mean() >= MIN_DEEP_SHARE:
        deepened = [story.deepened(story.depths != Depth.QUICK) for story in stories if story.deep]
        corrections = corrections.deepened() if corrections else None
        deep, importances = _fit(starter.deep, training.deepened(), corrections, deepened)
        model = replace(model, deep=deep)
    return model, importances


def _fit(
    starter: Model, training: Graded, corrections: Corrections | None, stories: Sequence[Batch]
) -> tuple[Tuned, list[Importance]]:
    batch, group = training.batch, training.group
    first = starter.predict(batch)
    known = centred(log_odds(first.plain), group)
    target = _target(training, known)
    # The trees learn what the starter misses.
    missed = target - _slope(known, target) * known
    inputs = picture_inputs(batch, training.concept_sums())
    picture_booster, picture_term = _grow(inputs, missed, [name in RISING for name in PICTURE_INPUTS])
    social_booster, social_terms = _social(batch.social, missed - picture_term)

    terms = centred(np.column_stack([known, first.flaws, picture_term, social_terms]), group)
    tasted = centred(np.column_stack([batch.embeddings, looks(batch)]).astype(np.float32), group)
    beliefs = [BELIEFS[name] for name in TERMS]
    blends = [blend(terms, beliefs, tasted, shares, target) for shares in _shares(batch)]
    blended = min(blends, key=lambda found: found.misfit)

    weight = dict(zip(TERMS, blended.weights, strict=True))
    # Added after the fit, which could otherwise learn to cancel it.
    guard = BLUR_GUARD * np.std(blended.taste(tasted) + weight["picture_trees"] * picture_term)
    weight["flaws"] += guard
    unseen = blended.unseen + guard * (first.flaws - first.flaws.mean())
    model = Tuned(
        starter=starter,
        concepts=training.concepts(),
        picture_trees=Trees.of(picture_booster),
        social_trees=Trees.of(social_booster),
        weights=np.array([weight[name] for name in TERMS]),
        taste=replace(blended.taste, bias=np.array(blended.taste.bias - guard * first.flaws.mean())),
        classifier=Linear(np.ones(1), np.zeros(())),
        spam_shift=_spam_shift(starter, corrections, batch.embeddings.shape[1]),
    )
    levelled = level(model, [story for story in stories if len(story) >= MIN_STORY] or [batch])
    grown = [
        (picture_booster, PICTURE_INPUTS, weight["picture_trees"]),
        (social_booster, SOCIAL, weight["social_trees"]),
    ]
    # What each picture's score owes to its own label, which a new picture's would not.
    flattery = centred(log_odds(model.predict(batch).score), group) - unseen
    classifier = _classifier(levelled, training, flattery * levelled.weights[0] / model.weights[0])
    return replace(levelled, classifier=classifier), _importances(grown)


def _classifier(model: Tuned, training: Graded, flattery: np.ndarray) -> Linear:
    """Only votes say what has news quality, since a good picture may go unpicked. Without them the starter does."""
    scores, asked = log_odds(model.predict(training.batch).score), training.clear & training.voted
    if len(set(training.label[asked])) == 2:
        return calibrate((scores - flattery)[asked], training.label[asked])
    return calibrate(scores, model.starter.predict(training.batch).newsworthy)


def _target(training: Graded, known: np.ndarray) -> np.ndarray:
    """The log-odds of a yes, on one footing for every group. `known` is the starter's."""
    yes, no = training.share * training.votes, (1 - training.share) * training.votes
    target = centred(np.log((yes + SMOOTHING) / (no + SMOOTHING)), training.group)
    if (decided := ~training.voted).any():
        # Editors choose among pictures of much the same score, which hides what the starter is right about.
        own = known[decided] - known[decided].mean()
        target[decided] += max(0, BELIEFS["starter"].mean - _slope(own, target[decided])) * own
    return target


def _shares(batch: Batch) -> list[np.ndarray]:
    """Each way to share out a taste among the columns of the embedding and the looks."""
    widths = np.array([batch.embeddings.shape[1], len(LOOKS), 0 if batch.palettes is None else batch.palettes.shape[1]])
    rest = 1 - LOOKS_SHARE
    options = [[rest * (1 - share), LOOKS_SHARE, rest * share] for share in (PALETTE_SHARES if widths[2] else [0])]
    return [np.repeat(option / np.maximum(widths, 1), widths) for option in options]


def _social(signals: np.ndarray, target: np.ndarray) -> tuple[Any, np.ndarray]:
    """The social trees, and each row's two social terms.

    A picture with no signals, such as a reference photo, teaches nothing about them: it counts as average.
    """
    posted = ~np.isnan(signals).all(axis=1)
    rows = posted if posted.any() else ~posted
    counts = np.nan_to_num(signals[rows])
    booster, unseen = _grow(counts, target[rows], [True] * len(SOCIAL))
    lift, usual_gain = social.lift(counts), social_gain(Trees.of(booster), counts).mean()
    terms = np.tile([lift.mean(), usual_gain], (len(signals), 1))
    terms[rows] = np.column_stack([lift, unseen + usual_gain])
    return booster, terms


def _slope(known: np.ndarray, target: np.ndarray) -> float:
    apart = known - known.mean()
    return max(0.0, float(apart @ target / (apart @ apart + 1e-9)))


def _grow(inputs: np.ndarray, target: np.ndarray, rising: list[bool]) -> tuple[Any, np.ndarray]:
    """Trees on all rows, and for each row the prediction of trees that have not seen it."""
    settings = {**TREES, "monotone_constraints": tuple(map(int, rising))}

    def train(rows: np.ndarray | slice) -> Any:
        apart = target[rows] - target[rows].mean()
        return xgboost.train(settings, xgboost.DMatrix(inputs[rows], apart, nthread=1), ROUNDS)

    unseen = np.zeros(len(target))
    for others, fold in folds(len(target)):
        if len(others):
            unseen[fold] = train(others).inplace_predict(inputs[fold])
    return train(slice(None)), unseen


def _spam_shift(starter: Model, corrections: Corrections | None, width: int) -> Linear:
    """Moves each corrected picture just across the threshold, and the uncorrected ones as little as it can."""
    if corrections is None or not len(corrections.batch):
        return Linear(np.zeros(width, np.float32), np.zeros(()))
    side = np.where(corrections.spam, 1, -1)
    lead = side * (log_odds(starter.predict(corrections.batch).spam) - log_odds(np.array(THRESHOLD)))
    needed = side * np.maximum(SPAM_MARGIN - lead, 0)
    return ridge(
        np.concatenate([corrections.batch.embeddings, corrections.others.embeddings]),
        np.append(needed, np.zeros(len(corrections.others))),
        weights=np.repeat([CORRECTION_WEIGHT, 1], [len(corrections.batch), len(corrections.others)]),
        penalty=SPAM_PENALTY,
    )


def _importances(grown: list[tuple[Any, tuple[str, ...], float]]) -> list[Importance]:
    totals = {}
    for booster, names, weight in grown:
        gain, cover = (booster.get_score(importance_type=kind) for kind in ("total_gain", "total_cover"))
        for place, name in enumerate(names):
            totals[name] = weight * np.array([gain.get(f"f{place}", 0), cover.get(f"f{place}", 0)])
    whole = np.maximum(np.sum(list(totals.values()), axis=0), 1e-9)
    found = [Importance(name, *(total / whole).tolist()) for name, total in totals.items()]
    return sorted(found, key=lambda importance: -importance.gain)
