"""Keypoint matching: each of the probe's descriptors finds its most similar one of each person."""

import numpy as np

from facerun.classifiers import Classifier
from facerun.classifiers.gallery import Gallery
from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats


def build(gallery: Gallery, metric: str, least_keypoints: int) -> Classifier:
    """The distance is 1 less the mean cosine of the matches.

    A handful of keypoints match anyone by chance, so those short of `least_keypoints` count as a cosine of 0.
    """
    descriptors, starts = np.ascontiguousarray(unit(gallery.embeddings).T), gallery.starts

    def distances(probe: Floats) -> Floats:
        best = np.maximum.reduceat(unit(probe) @ descriptors, starts, axis=1)
        return np.maximum(1 - best.sum(axis=0) / max(len(probe), least_keypoints), 0)

    return lambda probes: np.stack([distances(probe) for probe in probes])
