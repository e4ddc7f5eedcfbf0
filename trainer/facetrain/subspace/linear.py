"""What every mask and subspace shares: it is one centring and one matrix."""

import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facerun.core.arrays import Floats, Indices

FLOATS = (np.float64, np.float32)


class LinearStep(TransformerMixin, BaseEstimator):
    """transform(X) = (X - mean_) @ components_.T, with mean_ (features,) and components_ (components, features)."""

    supervised: ClassVar[bool] = True
    nested: ClassVar[bool] = True  # whether a fit with fewer components gives the first of these
    mean_: Floats
    components_: Floats

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.supervised:
            X, y = validate_data(self, X, y, dtype=FLOATS)
            y = np.unique(y, return_inverse=True)[1]
        else:
            X = validate_data(self, X, dtype=FLOATS)
        self.mean_ = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
        self._learn(X - self.mean_, y)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._apply(validate_data(self, X, dtype=FLOATS, reset=False))

    def truncated(self, n_components: int) -> Self:
        """Return a fitted copy with only the first components."""
        step = copy.copy(self)
        step.components_ = self.components_[:n_components]
        return step

    def pull_back(self, matrix: Floats | None) -> Floats:
        """Return one matrix that does this step and then `matrix`, where None does nothing."""
        return self.components_ if matrix is None else matrix @ self.components_

    def _learn(self, centred: Floats, y: Indices) -> None:
        """Set `components_`; the classes in `y` are numbered from 0 without gaps."""
        raise NotImplementedError

    def _apply(self, X: Floats) -> Floats:
        # In blocks, because a centred copy of every keypoint's patch would double the memory.
        blocks = np.array_split(X, 1 + X.size // (1 << 20))
        return np.concatenate([(block - self.mean_) @ self.components_.T for block in blocks])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags


class UnitScale(LinearStep):
    """Centre, and scale so that the samples' root mean square length is 1. Distances then compare between fits."""

    supervised = False

    def _learn(self, centred: Floats, y: Indices) -> None:
        self.scale_ = 1 / (float(np.sqrt(np.vecdot(centred, centred).mean())) or 1)
        self.components_ = self.scale_ * np.eye(centred.shape[1], dtype=centred.dtype)


def class_means(X: Floats, y: Indices) -> Floats:
    """Return (classes, features) for classes that are numbered from 0 without gaps."""
    shares = (1 / np.bincount(y)).astype(X.dtype)
    return sparse.csc_array((shares[y], y, np.arange(len(y) + 1)), shape=(len(shares), len(y))) @ X
