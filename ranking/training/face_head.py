"""Teaches the face head from OpenCV's Haar cascade, which would cost a fifth of the whole analysis to run."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ranking.learning.linear import Linear
from ranking.training import regression
from ranking.vision import backbone
from ranking.vision.scale import fit

SEARCH_SIZE = 400
# The cascade misses many faces, so patches that it passed over count for less.
PLAIN_PATCH_WEIGHT = 0.4
# It also misses every profile, which the head finds, though with less confidence. This much is added to the log-odds.
BOLDNESS = 2


def train(pictures: Iterable[np.ndarray]) -> Linear:
    cascade = cv2.CascadeClassifier(str(Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"))
    vectors, marks = [], []
    for rgb in pictures:
        grey = cv2.cvtColor(fit(rgb, SEARCH_SIZE, SEARCH_SIZE), cv2.COLOR_RGB2GRAY)
        boxes = cascade.detectMultiScale(grey, scaleFactor=1.2, minNeighbors=4)
        patches = backbone.look(rgb)[1]
        vectors.append(patches.reshape(-1, patches.shape[2]))
        marks.append(_middles(np.reshape(boxes, (-1, 4)) / np.tile(grey.shape[::-1], 2), patches.shape[:2]).ravel())
    is_face = np.concatenate(marks)
    head = regression.logistic(np.concatenate(vectors), is_face, np.where(is_face, 1, PLAIN_PATCH_WEIGHT), 0.1)
    return Linear(head.weights, head.bias + BOLDNESS)


def _middles(boxes: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    """Marks only the middle of each face, so that faces side by side stay apart."""
    marks = np.zeros(grid, bool)
    for left, top, width, height in boxes * np.tile(grid[::-1], 2):
        rows = slice(int(top + 0.4 * height), int(top + 0.6 * height) + 1)
        marks[rows, int(left + 0.4 * width) : int(left + 0.6 * width) + 1] = True
    return marks
