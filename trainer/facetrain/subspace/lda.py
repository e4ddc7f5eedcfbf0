"""Fisher's discriminant axes, with the within-class scatter shrunk."""

import numpy as np

from facerun.core.arrays import Floats, Indices
from facetrain.subspace.linear import LinearStep, class_means
from facetrain.subspace.pca import leading_axes


class ShrunkLDA(LinearStep):
    """At most classes - 1 axes, along which (1 - shrinkage) Sw + shrinkage × mean variance is the identity.

    With one sample a class there is no scatter, and the axes are the principal ones of the samples.
    """

    def __init__(self, n_components: int | None = None, shrinkage: float = 0.15) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def _learn(self, centred: Floats, y: Indices) -> None:
        X = centred.astype(np.float64)
        centres = class_means(X, y)
        residuals = (X - centres[y]) / np.sqrt(len(X))
        axes, variances = leading_axes(residuals)
        floor = max(self.shrinkage * np.square(residuals).sum() / X.shape[1], 1e-6 * np.square(X).mean(), 1e-20)
        gains = ((1 - self.shrinkage) * variances + floor) ** -0.5 - floor**-0.5

        def whiten(rows: Floats) -> Floats:
            return rows * floor**-0.5 + (rows @ axes.T * gains) @ axes

        most = max(1, min(self.n_components or len(centres), len(centres) - 1))
        between = leading_axes(whiten(centres) * np.sqrt(np.bincount(y))[:, None], most)[0]
        self.components_ = whiten(between).astype(centred.dtype)
