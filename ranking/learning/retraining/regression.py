"""The regressions that retraining needs. Each starts from what is already believed, and moves only on evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import lsq_linear, minimize

from ranking.learning.linear import Linear, softplus

PENALTIES = np.geomspace(0.05, 40, 20)  # how much of a vote is noise, for each part that the inputs can explain


@dataclass(frozen=True)
class Belief:
    """What a term's weight is taken to be before any votes, and the bounds that no votes take it past."""

    mean: float
    doubt: float
    least: float
    most: float


@dataclass(frozen=True, eq=False)
class Blend:
    weights: np.ndarray  # of the terms
    taste: Linear  # on the inputs, with the bias of the whole
    unseen: np.ndarray  # for each row, what a fit without that row would predict
    misfit: float  # how unlikely the votes are under these beliefs and shares, as a log


def blend(
    terms: np.ndarray, beliefs: list[Belief], inputs: np.ndarray, shares: np.ndarray, target: np.ndarray
) -> Blend:
    """Bayesian linear regression on a few terms, and on many inputs that each start with their share of the say.

    How far to trust the inputs is settled by the marginal likelihood, which unlike cross-validation is steady
    on a few dozen rows: where votes show no pattern, the inputs get little weight.
    """
    centre, spread = inputs.mean(axis=0, dtype=np.float64), inputs.std(axis=0, dtype=np.float64)
    # An input that barely varies here must not be blown up for pictures in which it does.
    scales = np.sqrt(shares) * (spread > 1e-6) / (spread + 0.05 * np.abs(inputs).max(axis=0) + 1e-6)
    centred = ((inputs - centre) * scales).astype(np.float32)
    axes, strengths = _principal_axes(centred)
    known = np.column_stack([terms, target])
    means = known.mean(axis=0)
    known = known - means
    along = axes.T @ known
    mean, doubt, least, most = np.array([(b.mean, b.doubt, b.least, b.most) for b in beliefs]).T

    def solve(penalty: float) -> tuple[float, float, np.ndarray]:
        # Whitening by the inputs' covariance leaves ordinary least squares for the terms.
        whitened = known - axes @ (along * (1 - np.sqrt(penalty / (strengths + penalty)))[:, None])
        rows = np.vstack([whitened[:, :-1], np.diag(1 / doubt)])
        fit = lsq_linear(rows, np.append(whitened[:, -1], mean / doubt), (least, most), method="bvls")
        return (len(target) - 1) * np.log(fit.cost + 1e-9) + np.log1p(strengths / penalty).sum(), penalty, fit.x

    scale = max(strengths.sum() / len(target), 1e-6)
    misfit, penalty, weights = min(map(solve, PENALTIES * scale), key=lambda solution: solution[0])

    left = np.append(-weights, 1)
    direction = centred.T @ (axes @ (along @ left / (strengths + penalty)))
    taste = Linear((direction * scales).astype(np.float32), np.array(means @ left - centre @ (direction * scales)))
    leverage = 1 / len(target) + axes**2 @ (strengths / (strengths + penalty))
    errors = known @ left - centred @ direction
    return Blend(weights, taste, target - errors / (1 - leverage), misfit)


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The left singular vectors and squared singular values, by way of the smaller Gram matrix."""
    wide = len(centred) <= centred.shape[1]
    strengths, vectors = eigh(centred @ centred.T if wide else centred.T @ centred, driver="evd")
    real = strengths > max(1e-5 * strengths[-1], 1e-9)
    strengths, vectors = strengths[real], vectors[:, real]
    axes = vectors if wide else centred @ (vectors / np.sqrt(strengths))
    return axes.astype(np.float64), strengths.astype(np.float64)


def calibrate(scores: np.ndarray, labels: np.ndarray) -> Linear:
    """Logistic regression from scores to labels or probabilities, which never reverses the scores."""
    centre, spread = scores.mean(), scores.std() + 1e-6
    standard = (scores - centre) / spread

    def loss(line: np.ndarray) -> float:
        odds = line[0] * standard + line[1]
        return np.sum(softplus(odds) - labels * odds) + ((line[0] - 1) ** 2 + line[1] ** 2) / 2

    slope, bias = minimize(loss, [1, 0], bounds=[(0.1, None), (None, None)]).x
    return Linear(np.array([slope / spread]), np.array(bias - slope * centre / spread))


def ridge(inputs: np.ndarray, target: np.ndarray, weights: np.ndarray, penalty: float) -> Linear:
    """Weighted ridge regression that gives zero for the average row. The penalty is relative to the rows' variance."""
    centre = inputs.mean(axis=0, dtype=np.float32)
    rows = (inputs - centre) * np.sqrt(weights, dtype=np.float32)[:, None]
    penalty *= inputs.var(axis=0, dtype=np.float32).sum() + 1e-6
    found = np.linalg.solve(rows.T @ rows + penalty * np.eye(len(centre)), (target * np.sqrt(weights)) @ rows)
    return Linear(found.astype(np.float32), np.array(-centre @ found))
