"""Refining a projection to lower the Bhattacharyya bound on the Bayes error (Ren)."""

import numpy as np
from scipy import sparse

from facerun.classifiers.bhattacharyya import half_log_det
from facerun.core.arrays import Floats, Indices
from facetrain.subspace.linear import LinearStep, class_means

_MAX_PAIRS = 1000  # Every pair of 45 classes. Beyond that the nearest pairs, which make up most of the bound.


def error_bound(projection: Floats, means: Floats, covariances: Floats, pairs: Indices) -> tuple[float, Floats]:
    """Return the sum over `pairs` (2, n) of exp(-distance) between the projected Gaussians, and its gradient."""
    first, second = pairs
    halves = projection @ covariances
    own = halves @ projection.T
    joint, offsets = (own[first] + own[second]) / 2, means[first] - means[second]
    inverses, gaps = np.linalg.inv(joint), offsets @ projection.T
    pulls = np.vecdot(inverses, gaps[:, None])
    own_spread = half_log_det(own)
    terms = np.exp(-np.vecdot(pulls, gaps) / 8 - half_log_det(joint) + (own_spread[first] + own_spread[second]) / 2)

    # A pair's gradient is linear in each class's covariance, so the factors are gathered class by class.
    places = (pairs.ravel(), np.tile(np.arange(len(terms)), 2))
    shares = sparse.csr_array((np.tile(terms, 2), places), shape=(len(means), len(terms)))
    of_pairs = inverses / 2 - pulls[:, :, None] * pulls[:, None] / 8
    factors = (shares @ of_pairs.reshape(len(terms), own[0].size)).reshape(own.shape)
    factors -= shares.sum(axis=1)[:, None, None] * np.linalg.inv(own) / 2
    return float(terms.sum()), -(factors @ halves).sum(axis=0) - (terms * pulls.T) @ offsets / 4


class BhattacharyyaProjection(LinearStep):
    """Start from the first `n_components` features, as LPP orders them, and descend on `error_bound`.

    Descent ends when the bound changes by less than `tol`. Unlike in the paper, a step that would raise the
    bound is halved, and class covariances are shrunk toward the mean variance. `bounds_` traces the descent.
    """

    nested = False

    def __init__(
        self, n_components: int = 40, step: float = 0.01, tol: float = 1e-4, max_iter: int = 5, shrinkage: float = 0.3
    ) -> None:
        self.n_components = n_components
        self.step = step
        self.tol = tol
        self.max_iter = max_iter
        self.shrinkage = shrinkage

    def _learn(self, centred: Floats, y: Indices) -> None:
        X = centred.astype(np.float64)
        means = class_means(X, y)
        floor = self.shrinkage * max(np.square(X).mean(), 1e-12) * np.eye(X.shape[1])
        residuals = (X[y == label] - mean for label, mean in enumerate(means))
        covariances = np.stack([(1 - self.shrinkage) / len(rows) * (rows.T @ rows) + floor for rows in residuals])
        gram, (first, second) = means @ means.T, np.triu_indices(len(means), 1)
        nearest = np.argsort(gram[first, first] + gram[second, second] - 2 * gram[first, second])[:_MAX_PAIRS]
        classes = means, covariances, np.array((first[nearest], second[nearest]))

        projection, step = np.eye(min(self.n_components, X.shape[1]), X.shape[1]), self.step
        bound, gradient = error_bound(projection, *classes)
        self.bounds_ = [bound]
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            moved = projection - step * gradient
            bound, slope = error_bound(moved, *classes)
            if bound > self.bounds_[-1]:
                step /= 2
                continue
            projection, gradient = moved, slope
            self.bounds_.append(bound)
            if self.bounds_[-2] - bound < self.tol:
                break
        self.components_ = projection.astype(centred.dtype)
