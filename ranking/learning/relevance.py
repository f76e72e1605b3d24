"""How far a picture belongs to a story, from its deep embedding and its posts' words.

The answer is in log-odds, to be added to those of news quality. Evidence is in standard deviations of an unrelated
picture's cosine to a phrase. docs/accuracy.md says on which events the constants were chosen. Whitening, and diffusion
over neighbours, each add two points at most, so neither is used.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ranking.learning.linear import sigmoid, unit
from ranking.vision.shipped import TYPICAL

SPREAD = 0.025
# A small story's mean is pulled towards the typical picture, as if by this many of them.
PRIOR_PICTURES = 30
# Beside the phrase's weight of 1: what its best matches have in common, what the picks have, and the posts' words.
COMMON, PICKED, WORDS = 0.8, 1.5, 2.2
BEST, ENOUGH_PICKS = 25, 5
# A picture with this much evidence clearly belongs. A subject whose best matches have less says nothing of pictures.
CLEAR, VAGUE = 3.0, 1.8
# Where few pictures belong, finding them matters more than their quality. Where many do, quality decides among them.
# These are few and many: as the share that clearly belongs, and as the share that resembles the best matches.
CLEAR_SHARES, RESEMBLING_SHARES = (0.08, 0.17), (0.33, 0.43)
TILTS = 6.0, 0.1  # the log-odds that a unit of evidence adds, with few and with many
# With many, a picture sinks if it has less than this part of the best matches' evidence.
EVEN, STEEPNESS = 0.28, 3.0
UNSEEN = -1.0  # for a picture that has no deep analysis
# Likeness to a picture that an editor judged counts from the first of these cosines, and fully at the second.
LIKE, ALIKE = 0.1, 0.6
LIFT, SINK = 1.5, 6.0


@cache
def typical() -> np.ndarray:
    """The mean deep embedding of pictures of all sorts."""
    return np.load(TYPICAL)


@dataclass(frozen=True, eq=False)
class Curve:
    """From a picture's evidence to its log-odds."""

    direction: np.ndarray
    usual_words: np.ndarray
    even: np.ndarray  # below this evidence, the odds fall steeply
    top: np.ndarray  # at this, they are about those of quality alone
    tilt: np.ndarray
    trust: np.ndarray  # in the subject, from 0 to 1

    @classmethod
    def fit(
        cls, phrase: np.ndarray, seen: np.ndarray, said: np.ndarray, centre: np.ndarray, picked: np.ndarray
    ) -> "Curve":
        usual = np.nanmean(said) if np.isfinite(said).any() else 0.0
        words, direction = WORDS * np.nan_to_num(said - usual), phrase / SPREAD
        plain = (seen - typical()) @ direction
        best = np.argsort(-plain - words, kind="stable")[: min(BEST, len(seen) // 2)]
        for weight, towards in (
            (COMMON, np.linspace(1, 1 / 3, len(best)) @ (seen[best] - centre)),
            (PICKED * min(1, len(picked) / ENOUGH_PICKS), picked.sum(axis=0)),
        ):
            direction = direction + weight * towards / _spread(seen @ towards, 0.05 * np.linalg.norm(towards))
        direction *= _spread(plain, 1) / _spread(seen @ direction, 1)

        evidence = (seen - typical()) @ direction + words
        share = sigmoid(STEEPNESS * (plain - CLEAR)).mean()
        theirs = (seen[best] - typical()).sum(axis=0) / max(1, len(best))
        resembling = np.mean((seen - typical()) @ theirs > theirs @ theirs / 2)
        many = max(np.interp(share, CLEAR_SHARES, (0, 1)), np.interp(resembling, RESEMBLING_SHARES, (0, 1)))
        rare, common, highest = np.quantile(evidence, [max(0.5, 1 - share), 0.75, 0.95])
        ends = (rare - 1, EVEN * highest), (rare, common), TILTS
        trust = np.interp(np.sort(plain)[-min(5, 1 + len(seen) // 10) :].mean(), (VAGUE, CLEAR), (0, 1))
        numbers = usual, *(np.interp(many, (0, 1), pair) for pair in ends), trust
        return cls(direction.astype(np.float32), *map(np.array, numbers))

    def terms(self, seen: np.ndarray, said: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a picture's look gives, and what its posts' words add to that."""
        evidence, words = (seen - typical()) @ self.direction, WORDS * np.nan_to_num(said - self.usual_words)
        look, known = self._odds(evidence), seen.any(axis=1)
        added = np.where(known, self._odds(evidence + words) - look, words)
        return self.trust * np.where(known, look, UNSEEN), self.trust * added

    def _odds(self, evidence: np.ndarray) -> np.ndarray:
        return self.tilt * (evidence - self.top) - np.logaddexp(0, STEEPNESS * (self.even - evidence))


@dataclass(frozen=True, eq=False)
class Relevance:
    centre: np.ndarray
    picked: np.ndarray
    unwanted: np.ndarray
    curve: Curve | None = None  # without a subject, only editors' judgements count

    @classmethod
    def fit(
        cls, phrase: np.ndarray | None, seen: np.ndarray, said: np.ndarray, picked: np.ndarray, unwanted: np.ndarray
    ) -> "Relevance":
        """`seen` has a row for each picture, and `said` how much of the subject its posts say, or NaN for no post."""
        centre = (seen.sum(axis=0) + PRIOR_PICTURES * typical()) / (len(seen) + PRIOR_PICTURES)
        picked, unwanted = unit(picked - centre), unit(unwanted - centre)
        curve = None if phrase is None or not len(seen) else Curve.fit(phrase, seen, said, centre, picked)
        return cls(centre, picked, unwanted, curve)

    def terms(self, seen: np.ndarray, said: np.ndarray) -> dict[str, np.ndarray]:
        """These add up to a picture's relevance. A row of zeros is a picture that has no deep analysis."""
        look, words = self.curve.terms(seen, said) if self.curve else np.zeros((2, len(seen)))
        centred = unit(seen - self.centre) * seen.any(axis=1, keepdims=True)
        picked, unwanted = (_likeness(centred, judged) for judged in (self.picked, self.unwanted))
        return {"look": look, "words": words, "picked": LIFT * picked, "unwanted": -SINK * unwanted}


def _spread(values: np.ndarray, expected: float) -> float:
    """Their standard deviation, which for a handful of values is mostly the expected one."""
    return float(np.sqrt((len(values) * values.var() + 5 * expected**2) / (len(values) + 5))) + 1e-9


def _likeness(centred: np.ndarray, judged: np.ndarray) -> np.ndarray:
    return np.clip(((centred @ judged.T).max(axis=1, initial=0) - LIKE) / (ALIKE - LIKE), 0, 1)
