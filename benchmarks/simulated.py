"""Real pictures and a simulated crowd, for the benchmarks of retraining."""

import hashlib
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import norm, rankdata

from annotation import tally
from benchmarks.home import DATA
from ranking.describe import describe
from ranking.learning.batch import SOCIAL, Batch
from ranking.learning.consensus import estimate
from ranking.learning.model import Model
from ranking.learning.retraining.graded import Graded
from ranking.vision import schema, weights
from ranking.vision.decode import decode

FOLDERS = ("tweets", "press", "quality", "sandy")
VOTERS = 7  # the last of them tosses a coin
VOTER_NOISE, VOTER_BIAS = 0.8, 0.3  # in standard deviations of taste
RELEVANT_SHARE = 1 / 3  # as in the paper's Dataset 3


@dataclass(frozen=True)
class Pictures:
    paths: list[Path]
    batch: Batch
    looks: np.ndarray  # warmth and sky, read from the pixels: neither is among the models' features


def analyse(path: Path, blur: float = 0) -> tuple[np.ndarray, np.ndarray, list[str], list[float]]:
    """`blur` is the Gaussian's width, in thousandths of the longer side."""
    frame = decode(path.read_bytes())
    if blur:
        frame = replace(frame, rgb=cv2.GaussianBlur(frame.rgb, (0, 0), blur * max(frame.rgb.shape) / 1000))
    found = describe(frame)
    small = frame.rgb[::8, ::8].astype(float)
    top, bottom = np.array_split(small, 2)
    looks = [(small[..., 0] - small[..., 2]).mean(), top.mean() - bottom.mean()]
    return found.features, found.embedding, [label for label, _ in found.labels], looks


def analysed(paths: list[Path]) -> Pictures:
    """Kept between runs, for as long as the analysis keeps its version."""
    key = hashlib.sha256(repr((paths, schema.VERSION)).encode()).hexdigest()[:16]
    cache = Path(tempfile.gettempdir()) / f"photodesk-benchmark-{key}.npz"
    if not cache.exists():
        weights.prepare()
        with ProcessPoolExecutor() as pool:
            features, embeddings, labels, looks = zip(*pool.map(analyse, paths, chunksize=16), strict=True)
        np.savez(cache, features=features, embeddings=embeddings, labels=json.dumps(labels), looks=looks)
    with np.load(cache) as saved:
        unknown = np.full((len(paths), len(SOCIAL)), np.nan)
        batch = Batch(saved["features"], saved["embeddings"], json.loads(str(saved["labels"])), unknown)
        return Pictures(paths, batch, saved["looks"])


def photographs(every: int = 1) -> Pictures:
    """The real pictures that a campaign could draw: those that the starter does not set aside."""
    found = analysed([path for folder in FOLDERS for path in sorted((DATA / folder).rglob("*.jpg"))][::every])
    kept = np.flatnonzero([not kind for kind in Model.starter().predict(found.batch).kind])
    return Pictures([found.paths[row] for row in kept], found.batch.take(kept), found.looks[kept])


def standard(values: np.ndarray) -> np.ndarray:
    """By rank, so that a few extreme pictures do not make up the whole of a taste."""
    return norm.ppf(rankdata(values) / (len(values) + 1))


def other_taste(pictures: Pictures) -> np.ndarray:
    """A travel supplement's: it partly shares the starter's, and wants warm colour, open sky and no faces."""
    starter = standard(Model.starter().predict(pictures.batch).plain)
    faceless = pictures.batch.columns(["faces"])[:, 0] == 0
    warmth, sky = map(standard, pictures.looks.T)
    return standard(0.6 * starter + 0.6 * warmth + 0.6 * sky + 1.2 * faceless)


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
    return Graded(batch, np.array(list(found.share.values())), np.array(labels, float))
