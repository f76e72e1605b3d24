"""Real pictures and a simulated crowd, for the benchmarks of retraining."""

from dataclasses import replace

import numpy as np
from scipy.stats import norm, rankdata

from annotation import tally
from benchmarks.home import DATA
from ranking.learning.batch import Batch
from ranking.learning.consensus import estimate
from ranking.learning.model import Model
from ranking.learning.retraining.graded import VOTED, Graded
from ranking.training import examples
from ranking.training.dataset import Dataset
from ranking.training.feature_cache import FeatureCache
from ranking.vision.schema import PALETTE

FOLDERS = ("tweets", "press", "quality", "sandy")
VOTERS = 7  # the last of them tosses a coin
VOTER_NOISE, VOTER_BIAS = 0.8, 0.3  # in standard deviations of taste
RELEVANT_SHARE = 1 / 3  # as in the paper's Dataset 3
# Stories, by the names that their sources give them.
WANTED, UNWANTED = ("sandy", "sports2014"), ("homeless", "homelessstudents", "mental-illness")


def photographs(every: int = 1) -> Dataset:
    """The real pictures that a campaign could draw: those that the quick analysis does not set aside."""
    found = Dataset.of(
        [found for name in FOLDERS for found in examples.originals(DATA, name)][::every], FeatureCache(DATA)
    )
    return found.take(np.array(Model.starter().predict(replace(found.batch, deep=None)).kind) == "")


def standard(values: np.ndarray) -> np.ndarray:
    """By rank, so that a few extreme pictures do not make up the whole of a taste."""
    return norm.ppf(rankdata(values) / (len(values) + 1))


def quality(batch: Batch) -> np.ndarray:
    """As much the quick starter's opinion as the deep one's, so that a taste built on it favours neither."""
    return standard(sum(standard(Model.starter().predict(seen).plain) for seen in (batch, replace(batch, deep=None))))


def taste_in_subjects(pictures: Dataset) -> np.ndarray:
    """A breaking-news desk's: it wants storms and sport, and no social features."""
    wanted, unwanted = (np.isin(pictures["group"], stories) for stories in (WANTED, UNWANTED))
    return standard(0.8 * quality(pictures.batch) + 1.5 * wanted - 1.5 * unwanted)


def taste_in_looks(pictures: Dataset) -> np.ndarray:
    """A travel supplement's: it wants warm colour and open sky, both read from the pixels, and no faces."""
    small = [example.frame(DATA).rgb[::8, ::8].astype(float) for example in pictures.examples]
    warmth = standard(np.array([(rgb[..., 0] - rgb[..., 2]).mean() for rgb in small]))
    sky = standard(np.array([np.subtract(*map(np.mean, np.array_split(rgb, 2))) for rgb in small]))
    faceless = pictures.batch.columns(["faces"])[:, 0] == 0
    return standard(0.6 * quality(pictures.batch) + 0.6 * warmth + 0.6 * sky + 1.2 * faceless)


def taste_in_themes(batch: Batch, random: np.random.Generator) -> np.ndarray:
    """For what five pictures show and against five others, by the quick embedding, which deep heads do not read."""
    embeddings = batch.embeddings[:, : PALETTE.start].astype(np.float32)
    embeddings -= embeddings.mean(axis=0)
    liked, disliked = embeddings[random.choice(len(batch), (2, 5), replace=False)].sum(axis=1)
    return standard(0.6 * quality(batch) + standard(embeddings @ (liked - disliked)))


def vote(taste: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Simulated yes/no votes: a row for each picture and a column for each voter."""
    bars = np.quantile(taste, 1 - RELEVANT_SHARE) + random.normal(0, VOTER_BIAS, VOTERS)
    votes = taste[:, None] + random.normal(0, VOTER_NOISE, (len(taste), VOTERS)) > bars
    votes[:, -1] = random.random(len(taste)) < 0.5
    return votes


def graded(batch: Batch, votes: np.ndarray) -> Graded:
    """Training data from votes, weighted as retraining weights a campaign's."""
    found = estimate((row, voter, yes) for (row, voter), yes in np.ndenumerate(votes))
    labels = [tally.label(share, found.probability[row]) for row, share in enumerate(votes.mean(axis=1))]
    shares, count = np.array(list(found.share.values())), np.full(len(batch), votes.shape[1])
    return Graded(batch, shares, np.array(labels, float), count, np.full(len(batch), VOTED))
