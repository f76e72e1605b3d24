"""Penalised linear fits. Each takes its inputs as they are stored and returns weights for them as they are stored."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge

from ranking.learning.linear import Linear

# How much say one input has, as its standard deviation when the penalty is applied.
Scales = float | np.ndarray


def ridge(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, scales: Scales) -> Linear:
    return _fit(Ridge(1, copy_X=False), inputs, targets, weights, scales)


def logistic(inputs: np.ndarray, classes: np.ndarray, weights: np.ndarray | None, scales: Scales) -> Linear:
    """Log-odds for two classes; for more, a column for each."""
    return _fit(LogisticRegression(max_iter=500, tol=3e-4), inputs, classes, weights, scales)


def sparse_logistic(inputs: np.ndarray, classes: np.ndarray, weights: np.ndarray | None = None) -> Linear:
    """The paper's: an L1 penalty with lambda = 1."""
    return _fit(LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0), inputs, classes, weights, 1)


def _fit(
    estimator: BaseEstimator, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, scales: Scales
) -> Linear:
    if weights is not None:
        inputs, targets, weights = inputs[weights > 0], targets[weights > 0], weights[weights > 0]
    inputs = inputs.astype(np.float32)
    centre, stretch = inputs.mean(axis=0), (scales / (inputs.std(axis=0) + 1e-4)).astype(np.float32)
    estimator.fit((inputs - centre) * stretch, targets, sample_weight=weights)
    slopes = np.squeeze(estimator.coef_ * stretch).T
    return Linear(slopes.astype(np.float32), np.squeeze(estimator.intercept_ - centre @ slopes).astype(np.float32))
