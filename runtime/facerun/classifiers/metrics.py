"""The metrics l1, l2, cosine and chi2, from probes to fixed rows."""

from collections.abc import Callable

import numpy as np

from facerun.core.arrays import Floats, Indices

BLOCK = 1 << 16  # values worked on at once, so that they stay in the cache
_SMALL = 1 << 18  # values; up to here double precision costs nothing, and it keeps near-zero distances exact


def unit(rows: Floats) -> Floats:
    """Return the rows at length 1; a row of zeros stays as it is."""
    return rows / np.sqrt(np.maximum(np.vecdot(rows, rows), 1e-24))[..., None]


def nearest_of_each(rows: Floats, starts: Indices, metric: str) -> Callable[[Floats], Floats]:
    """Return a function from (probes, values) to (probes, groups): the distance to each group's nearest row.

    `starts` holds the first row of each group.
    """

    def least(distances: Floats) -> Floats:
        return distances if len(starts) == len(rows) else np.minimum.reduceat(distances, starts, axis=1)

    if metric == "cosine":
        opposites = -unit(rows)
        return lambda probes: np.maximum(1 + least(unit(probes) @ opposites.T), 0)

    if metric == "l2":
        wide = rows.astype(np.float64) if rows.size <= _SMALL else rows
        squares = np.vecdot(wide, wide)

        def euclidean(probes: Floats) -> Floats:
            probes = probes.astype(wide.dtype)
            partial = (-2 * probes) @ wide.T
            partial += squares
            return np.sqrt(np.maximum(least(partial) + np.vecdot(probes, probes)[:, None], 0), dtype=np.float32)

        return euclidean

    between = {"l1": _manhattan, "chi2": _chi_squared}[metric](rows)
    return lambda probes: least(np.stack([between(probe) for probe in probes]))


def _manhattan(rows: Floats) -> Callable[[Floats], Floats]:
    blocks = np.array_split(rows, 1 + rows.size // BLOCK)
    ones = np.ones(rows.shape[1], np.float32)  # A product adds up short rows far faster than sum() does.
    return lambda probe: np.concatenate([np.abs(block - probe) @ ones for block in blocks])


def _chi_squared(rows: Floats) -> Callable[[Floats], Floats]:
    """Σ (a-b)²/(a+b) = Σa + Σb - 4 Σ 1/(1/a + 1/b), and the last sum needs only the probe's filled bins."""
    with np.errstate(divide="ignore"):
        inverses = np.ascontiguousarray(1 / rows.T)
    totals = rows.sum(axis=1)

    def between(probe: Floats) -> Floats:
        filled = np.flatnonzero(probe)
        terms = inverses[filled]
        terms += 1 / probe[filled, None]
        overlap = np.ones(len(filled), np.float32) @ np.reciprocal(terms, out=terms)
        return np.maximum(probe.sum() + totals - 4 * overlap, 0)

    return between
