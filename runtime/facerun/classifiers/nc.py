"""Nearest centre: the distance to the mean of each person's samples."""

import numpy as np

from facerun.classifiers import Classifier
from facerun.classifiers.gallery import Gallery
from facerun.classifiers.metrics import nearest_of_each
from facerun.core.arrays import Floats


def centres(gallery: Gallery) -> Floats:
    """Return (people, components)."""
    return np.add.reduceat(gallery.embeddings, gallery.starts) / np.bincount(gallery.owners).astype(np.float32)[:, None]


def build(gallery: Gallery, metric: str) -> Classifier:
    distances = nearest_of_each(centres(gallery), np.arange(len(gallery.names)), metric)
    return lambda probes: distances(np.concatenate(probes))
