"""Supervised locality preserving projections (He and Niyogi, 2003), with two cures for a singular X D Xᵀ."""

import numpy as np
from scipy import linalg, sparse

from facerun.core.arrays import Floats, Indices
from facetrain.subspace.linear import LinearStep
from facetrain.subspace.pca import leading_axes


def neighbour_graph(X: Floats, y: Indices, n_neighbors: int) -> sparse.csr_array:
    """Return symmetric 0/1 weights from each sample to its nearest of the same class; a lone one joins itself."""
    edges = []
    for label in range(y.max() + 1):
        members = np.flatnonzero(y == label)
        rows = X[members]
        gram = rows @ rows.T
        distances = gram.diagonal() - 2 * gram
        np.fill_diagonal(distances, np.inf)
        count = max(1, min(n_neighbors, len(members) - 1))
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        edges.append((np.repeat(members, count), members[nearest.ravel()]))
    starts, ends = np.hstack(edges)
    weights = sparse.csr_array((np.ones(len(starts), X.dtype), (starts, ends)), shape=(len(X), len(X)))
    return weights.maximum(weights.T)


class SvdLPP(LinearStep):
    """Ren's SVD-LPP: X L Xᵀ a = λ X D Xᵀ a, solved among the `rank` leading singular vectors of X D Xᵀ."""

    def __init__(self, n_components: int | None = None, rank: int = 100, n_neighbors: int = 3) -> None:
        self.n_components = n_components
        self.rank = rank
        self.n_neighbors = n_neighbors

    def _learn(self, centred: Floats, y: Indices) -> None:
        weights = neighbour_graph(centred, y, self.n_neighbors)
        weights /= weights.sum()
        axes, energies = leading_axes(centred * np.sqrt(weights.sum(axis=1))[:, None], self.rank)
        whitening = axes / np.sqrt(energies)[:, None]
        reduced = centred @ whitening.T
        # X D Xᵀ is now the identity and L = D - W, so the smallest solutions are the largest of X W Xᵀ.
        vectors = np.linalg.eigh(reduced.T @ (weights @ reduced))[1]
        self.components_ = vectors.T[::-1][: self.n_components].copy() @ whitening


class RidgeLPP(LinearStep):
    """LPP with `ridge` times the mean variance added to both X L Xᵀ and X D Xᵀ."""

    def __init__(self, n_components: int = 40, ridge: float = 10.0, n_neighbors: int = 3) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.n_neighbors = n_neighbors

    def _learn(self, centred: Floats, y: Indices) -> None:
        weights = neighbour_graph(centred, y, self.n_neighbors)
        weights /= weights.sum()
        # Every useful solution lies in the span of the samples.
        span = leading_axes(centred)[0] if len(centred) < centred.shape[1] else None
        X = centred if span is None else centred @ span.T
        weighted = X * np.sqrt(weights.sum(axis=1))[:, None]
        spread, size = weighted.T @ weighted, X.shape[1]
        spread.flat[:: size + 1] += max(self.ridge * np.trace(spread) / centred.shape[1], 1e-12)
        largest = (max(0, size - self.n_components), size - 1)
        vectors = linalg.eigh(X.T @ (weights @ X), spread, subset_by_index=largest)[1].T[::-1].copy()
        self.components_ = vectors if span is None else vectors @ span
