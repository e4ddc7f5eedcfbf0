"""Nearest feature line (Li and Lu, 1999): the distance to the lines through each pair of a person's samples.

The foot on a line is the Euclidean one under every metric.
"""

from collections.abc import Callable, Sequence

import numpy as np

from facerun.classifiers import Classifier
from facerun.classifiers.gallery import Gallery
from facerun.classifiers.metrics import BLOCK, unit
from facerun.core.arrays import Floats, Indices


def line_ends(gallery: Gallery) -> tuple[Indices, Indices]:
    """Return the rows at the two ends of every line, sorted by person. A lone sample is both ends of its own."""
    counts = np.bincount(gallery.owners).tolist()
    pairs = {count: np.array(np.triu_indices(count, int(count > 1))) for count in set(counts)}
    first, second = np.hstack([start + pairs[count] for start, count in zip(gallery.starts, counts, strict=True)])
    return first, second


def directions(origins: Floats, ends: Floats) -> Floats:
    """Return unit directions. Samples that differ only by rounding give zeros, so their line is a point."""
    steps = ends - origins
    return unit(steps) * (np.vecdot(steps, steps) > 1e-10 * np.vecdot(origins, origins))[:, None]


def build(gallery: Gallery, metric: str) -> Classifier:
    first, second = line_ends(gallery)
    starts = np.searchsorted(first, gallery.starts)
    size = max(1, BLOCK // gallery.embeddings.shape[1])
    blocks = [(first[start : start + size], second[start : start + size]) for start in range(0, len(first), size)]
    to_lines = (
        _by_feet(gallery.embeddings, blocks) if metric == "l1" else _by_products(gallery.embeddings, blocks, metric)
    )

    def classify(probes: Sequence[Floats]) -> Floats:
        batches = np.array_split(np.concatenate(probes), min(len(probes), 1 + len(probes) * len(first) // (4 * BLOCK)))
        return np.concatenate([np.minimum.reduceat(to_lines(batch), starts, axis=1) for batch in batches])

    return classify


def _by_feet(rows: Floats, blocks: list[tuple[Indices, Indices]]) -> Callable[[Floats], Floats]:
    """l1 needs each foot itself."""
    ones = np.ones(rows.shape[1], np.float32)

    def to_block(probes: Floats, first: Indices, second: Indices) -> Floats:
        origins = rows[first]
        along = directions(origins, rows[second])
        positions = probes @ along.T - np.vecdot(origins, along)
        distances, gaps = np.empty_like(positions), np.empty_like(origins)
        for index, probe in enumerate(probes):
            np.multiply(along, positions[index, :, None], out=gaps)
            gaps += origins
            gaps -= probe
            distances[index] = np.abs(gaps, out=gaps) @ ones
        return distances

    return lambda probes: np.hstack([to_block(probes, *block) for block in blocks])


def _by_products(rows: Floats, blocks: list[tuple[Indices, Indices]], metric: str) -> Callable[[Floats], Floats]:
    """l2 and cosine need only the probe's product with each sample, and three numbers for each line."""
    rows = rows.astype(np.float64)  # The distance is a small difference of large products.

    def constants(origins: Floats, ends: Floats) -> Floats:
        along = directions(origins, ends)
        lengths = np.vecdot(ends - origins, along)
        return np.array(
            (np.vecdot(origins, origins), np.vecdot(origins, along), 1 / np.where(lengths, lengths, np.inf))
        )

    first, second = np.hstack(blocks)
    squares, offsets, inverse_lengths = np.hstack([constants(rows[a], rows[b]) for a, b in blocks])

    def to_lines(probes: Floats) -> Floats:
        probes = probes.astype(np.float64)
        products, own = probes @ rows.T, np.vecdot(probes, probes)[:, None]
        at_origins = products[:, first]
        along = (products[:, second] - at_origins) * inverse_lengths
        positions = along - offsets
        if metric == "l2":
            return np.sqrt(np.maximum(own - 2 * at_origins + squares - positions**2, 0), dtype=np.float32)
        lengths = np.sqrt(np.maximum(own * (squares + positions * (along + offsets)), 1e-24))
        return np.maximum(1 - (at_origins + positions * along) / lengths, 0, dtype=np.float32)

    return to_lines
