"""Gradient-boosted trees: XGBoost grows them, and plain arrays walk them.

Importing XGBoost takes a second and a hundred megabytes in every process, which ranking a picture should not cost.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Trees:
    """Each array but `base` has a row for each tree and a column for each node of a full tree, level by level."""

    columns: np.ndarray
    thresholds: np.ndarray
    missing_right: np.ndarray
    values: np.ndarray  # of a leaf, or the mean of the leaves below
    base: np.ndarray

    @classmethod
    def fit(
        cls, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, rounds: int, **settings: Any
    ) -> "Trees":
        """`settings` are XGBoost's own."""
        import xgboost

        data = xgboost.DMatrix(inputs, targets, weight=weights)
        return cls.of(xgboost.train({"nthread": 1, **settings}, data, rounds))

    @classmethod
    def of(cls, booster: Any) -> "Trees":
        import xgboost

        grown = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        shape = (len(grown), 2 ** (max(map(_depth, grown)) + 1) - 1)
        trees = cls(
            np.zeros(shape, np.int16),
            np.zeros(shape, np.float32),
            np.zeros(shape, bool),
            np.zeros(shape, np.float32),
            np.zeros((), np.float32),
        )
        for row, tree in enumerate(grown):
            trees._copy(tree, 0, row, 0)
        blank = np.zeros((1, booster.num_features()), np.float32)
        trees.base[...] = (booster.predict(xgboost.DMatrix(blank), output_margin=True) - trees.predict(blank))[0]
        return trees

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """XGBoost's margin: the prediction of a regressor, the log-odds of a classifier."""
        return self.values.take(self._paths(inputs)[-1]).sum(axis=1, dtype=np.float64) + self.base

    def contributions(self, row: np.ndarray) -> np.ndarray:
        """How far each input moved one row's prediction from the mean."""
        path = np.concatenate(self._paths(row[None]))
        moves = np.diff(self.values.take(path), axis=0)
        return np.bincount(self.columns.take(path[:-1]).ravel(), moves.ravel(), len(row))

    def _paths(self, inputs: np.ndarray) -> list[np.ndarray]:
        """For each level, the node that each row reaches in each tree, as an index into the flattened arrays."""
        inputs = np.ascontiguousarray(inputs, np.float32)
        count, size = self.values.shape
        roots = np.arange(count) * size
        starts = np.arange(len(inputs))[:, None] * inputs.shape[1]
        path = [np.broadcast_to(roots, (len(inputs), count))]
        complete = not np.isnan(inputs).any()
        for _ in range(size.bit_length() - 1):
            nodes = path[-1]
            found = inputs.take(starts + self.columns.take(nodes))
            right = found >= self.thresholds.take(nodes)
            if not complete:
                right |= np.isnan(found) & self.missing_right.take(nodes)
            path.append(2 * nodes + (1 - roots) + right)
        return path

    def _copy(self, tree: dict[str, Any], node: int, row: int, place: int) -> float:
        """Copies a node and all below it, and returns its value. A shallow leaf is repeated down to the last level."""
        if place >= self.values.shape[1]:
            return 0
        children = [tree["left_children"][node], tree["right_children"][node]]
        is_leaf = children[0] < 0
        below = [
            self._copy(tree, node if is_leaf else child, row, 2 * place + 1 + side)
            for side, child in enumerate(children)
        ]
        if is_leaf:
            self.values[row, place] = tree["split_conditions"][node]
        else:
            self.values[row, place] = np.average(below, weights=[tree["sum_hessian"][child] for child in children])
            self.columns[row, place] = tree["split_indices"][node]
            self.thresholds[row, place] = tree["split_conditions"][node]
            self.missing_right[row, place] = not tree["default_left"][node]
        return float(self.values[row, place])


def _depth(tree: dict[str, Any], node: int = 0) -> int:
    left, right = tree["left_children"][node], tree["right_children"][node]
    return 0 if left < 0 else 1 + max(_depth(tree, left), _depth(tree, right))
