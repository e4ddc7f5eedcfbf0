"""Principal components from the smaller of the two Gram matrices."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from facerun.core.arrays import Floats, Indices
from facetrain.subspace.linear import LinearStep

_EXACT_UP_TO = 1200  # the side of a Gram matrix that is decomposed in a third of a second


def leading_axes(X: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    """Return X's leading right singular vectors as rows, and their squared singular values.

    Axes that hold only rounding noise are left out; a matrix of zeros gives one axis of zeros.
    """
    side = min(X.shape)
    if most and side > max(_EXACT_UP_TO, 4 * most):
        _, singular, axes = randomized_svd(X, most, n_oversamples=20, n_iter=2, random_state=0)
        energies, wide = singular**2, False
    else:
        wide = len(X) < X.shape[1]
        energies, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
        energies, axes = energies[::-1][:most], vectors.T[::-1][:most].copy()
    rank = np.count_nonzero(energies > max(energies[0] * 8 * np.finfo(X.dtype).eps, 1e-20))
    if not rank:
        return np.zeros((1, X.shape[1]), X.dtype), np.ones(1, X.dtype)
    axes, energies = axes[:rank], energies[:rank]
    return (axes / np.sqrt(energies)[:, None]) @ X if wide else axes, energies


class GramPCA(LinearStep):
    """PCA that keeps at most the data's rank and never forms features × features where the samples are fewer.

    A float `n_components` is a share of the *count* of components, as in the Gabor paper, not of the variance.
    Each axis is divided by its standard deviation to the power `whiten`.
    """

    supervised = False

    def __init__(self, n_components: int | float | None = None, whiten: float = 0.0) -> None:
        self.n_components = n_components
        self.whiten = whiten

    def _learn(self, centred: Floats, y: Indices) -> None:
        most = self.n_components
        if isinstance(most, float):
            most = max(1, round(most * min(len(centred) - 1, centred.shape[1])))
        axes, energies = leading_axes(centred, most)
        self.components_ = axes / (energies / len(centred))[:, None] ** (self.whiten / 2)
