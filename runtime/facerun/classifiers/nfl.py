"""Nearest feature line (Li and Lu, 1999): the distance to the lines through each pair of a person's samples.

The foot on a line is the Euclidean one under every metric.
"""

import numpy as np

from facerun.arrays import Floats, Indices
from facerun.classifiers import Classifier
from facerun.classifiers.metrics import BLOCK, unit
from facerun.model.gallery import Gallery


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
    rows, (first, second) = gallery.embeddings, line_ends(gallery)
    starts = np.searchsorted(first, gallery.starts)
    size = max(1, BLOCK // rows.shape[1])
    ones = np.ones(rows.shape[1], np.float32)

    def to_lines(probes: Floats, lines: slice) -> Floats:
        origins = rows[first[lines]]
        along = directions(origins, rows[second[lines]])
        positions = probes @ along.T - np.vecdot(origins, along)
        distances, feet = np.empty_like(positions), np.empty_like(origins)
        for index, probe in enumerate(probes):
            np.multiply(along, positions[index, :, None], out=feet)
            feet += origins
            if metric == "cosine":
                distances[index] = np.maximum(1 - unit(feet) @ unit(probe), 0)
                continue
            feet -= probe
            distances[index] = np.abs(feet, out=feet) @ ones if metric == "l1" else np.sqrt(np.vecdot(feet, feet))
        return distances

    def classify(probes: Floats) -> Floats:
        blocks = [to_lines(probes, slice(start, start + size)) for start in range(0, len(first), size)]
        return np.minimum.reduceat(np.hstack(blocks), starts, axis=1)

    return lambda probes: classify(np.concatenate(probes))
