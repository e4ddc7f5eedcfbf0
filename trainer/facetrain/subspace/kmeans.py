"""Constrained k-means (Basu, Banerjee and Mooney, 2002), the clustering in CCODCT."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from facerun.core.arrays import Floats, Indices
from facetrain.subspace.linear import FLOATS, class_means

UNLABELLED = -1


class ConstrainedKMeans(ClassifierMixin, BaseEstimator):
    """K-means that starts at the labelled samples' class means and keeps those samples in their class.

    As in `sklearn.semi_supervised`, -1 marks a sample without a label, and `transduction_` holds a class for
    every training sample. Where only one other class is present, -1 is a class: clustering needs two.
    """

    def __init__(self, max_iter: int = 100) -> None:
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        free = (y == UNLABELLED) & (len(unique_labels(y)) > 2)
        clusters = np.full(len(y), UNLABELLED)
        self.classes_, clusters[~free] = np.unique(y[~free], return_inverse=True)
        self.cluster_centers_ = class_means(X[~free], clusters[~free])
        loose = X[free]
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            nearest = self._nearest(loose)
            if np.array_equal(nearest, clusters[free]):
                break
            clusters[free] = nearest
            self.cluster_centers_ = class_means(X, clusters)
        self.transduction_ = self.classes_[clusters]
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classes_[self._nearest(validate_data(self, X, dtype=FLOATS, reset=False))]

    def _nearest(self, X: Floats) -> Indices:
        centres = self.cluster_centers_
        return np.argmin(np.vecdot(centres, centres) - 2 * (X @ centres.T), axis=1)
