"""Nearest neighbour: the distance to each person's nearest sample."""

import numpy as np

from facerun.classifiers import Classifier
from facerun.classifiers.gallery import Gallery
from facerun.classifiers.metrics import nearest_of_each


def build(gallery: Gallery, metric: str) -> Classifier:
    distances = nearest_of_each(gallery.embeddings, gallery.starts, metric)
    return lambda probes: distances(np.concatenate(probes))
