"""Guesses at how one miniature lies over another. Each is a 2 x 3 matrix from the first's pixels to the second's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ranking.vision import keypoints
from ranking.vision.fingerprint import Fingerprint

BEST_MATCHES = 48
MIN_SUPPORT = 6  # keypoints that must agree on one placement
_MIRROR = np.where(np.arange(keypoints.SIZE) < keypoints.EVEN, 1, -1).astype(np.float32)


@dataclass(eq=False)
class Landmarks:
    """Keypoints as complex numbers, in which a turn with a change of scale is one multiplication."""

    places: np.ndarray
    poses: np.ndarray
    descriptions: np.ndarray

    @classmethod
    def of(cls, fingerprint: Fingerprint) -> "Landmarks":
        points = fingerprint.keypoints
        places = points["x"].astype(np.float32) + 1j * points["y"].astype(np.float32)
        poses = keypoints.STEP ** points["level"].astype(np.float32) * np.exp(1j * np.pi / 128 * points["angle"])
        return cls(places, poses.astype(np.complex64), points["description"].astype(np.float32) / 127)

    @cached_property
    def with_mirror(self) -> "Landmarks":
        return Landmarks(
            np.concatenate([self.places, self.places.conj()]),
            np.concatenate([self.poses, self.poses.conj()]),
            np.vstack([self.descriptions, self.descriptions * _MIRROR]),
        )


def by_landmarks(first: Landmarks, second: Landmarks) -> Iterator[np.ndarray]:
    """The two best-supported placements: the best may be that of a shared caption, not of the picture under it."""
    if min(len(first.places), len(second.places)) < MIN_SUPPORT:
        return
    both = second.with_mirror
    likeness = first.descriptions @ both.descriptions.T
    partners = likeness.argmax(axis=1)
    ours = np.argsort(-likeness[np.arange(len(partners)), partners])[:BEST_MATCHES]
    theirs = partners[ours]
    here, there, mirrored = first.places[ours], both.places[theirs], theirs >= len(second.places)

    # One matched keypoint implies a whole placement. Row i of `agree` is the matches that bear out match i's.
    turn = both.poses[theirs] / first.poses[ours]
    expected = turn[:, None] * (here - here[:, None])
    agree = np.abs(expected - (there - there[:, None])) < 0.25 * np.abs(expected) + 2
    agree &= (np.abs(turn - turn[:, None]) < 0.45 * np.abs(turn)[:, None]) & (mirrored == mirrored[:, None])
    # One blob is found on several levels, and bears itself out each time.
    apart = np.abs(expected) > 8
    for _ in range(2):
        support = (agree & apart).sum(axis=1)
        group = agree[support.argmax()].copy()
        if support.max() < MIN_SUPPORT - 1:
            return
        source, target = _pairs(here[group]), _pairs(second.places[theirs[group] % len(second.places)])
        matrix, inliers = cv2.estimateAffine2D(source, target, ransacReprojThreshold=2.5, maxIters=100)
        if matrix is not None and inliers.sum() >= MIN_SUPPORT:
            yield matrix
        agree[group] = agree[:, group] = False


def by_frame(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Corner to corner, for a picture that was squashed or has too little detail for keypoints."""
    down, across = np.divide(second.shape, first.shape)
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def _pairs(places: np.ndarray) -> np.ndarray:
    return places.astype(np.complex64).view(np.float32).reshape(-1, 2)
