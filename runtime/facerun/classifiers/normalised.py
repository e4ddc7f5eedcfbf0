"""Cosine to each person's centre, normalised against a cohort so that 1 is the threshold for everybody.

    threshold = level + slope * (normal quantile of false_accept / people)
              + density_gain * (density of the face + density of the person)
              + doubt_gain * doubt of the face * doubt of the person
              + offset for the person's self-similarity

*Density* is the mean cosine to the nearest few of a cohort of average faces. It is high for children, and for any
group that the network tells apart less well. *Doubt* is how far an embedding's length, which is the network's
confidence, falls short. Two poor views look alike, but a poor view does not look like a good one. Photos that are
very like each other come from one camera, which strangers may share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from facerun.classifiers.calibrated import centres_and_self_similarity, in_cosine_order
from facerun.classifiers.gallery import STRANGER, Gallery
from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats

NEIGHBOURS, MAX_THRESHOLD = 8, 0.97


@dataclass(frozen=True, slots=True, eq=False)
class Normalised:
    centres: Floats  # (people, components), of unit length
    thresholds: Floats  # (people,), before a face adds its share
    doubt_gains: Floats  # (people,)
    cohort: Floats  # (faces, components), times the gain
    sure_length: float

    def __call__(self, probes: Sequence[Floats]) -> Floats:
        rows = np.concatenate(probes)
        directions, doubts = unit(rows), np.maximum(self.sure_length - np.sqrt(np.vecdot(rows, rows)), 0)
        thresholds = self.thresholds + density(directions, self.cohort)[:, None] + doubts[:, None] * self.doubt_gains
        return in_cosine_order(directions @ self.centres.T, 1 / (1 - np.minimum(thresholds, MAX_THRESHOLD)))


def density(directions: Floats, cohort: Floats) -> Floats:
    return np.partition(directions @ cohort.T, -NEIGHBOURS)[:, -NEIGHBOURS:].sum(axis=1) / NEIGHBOURS


def build(
    gallery: Gallery,
    metric: str,
    cohort: Floats,
    false_accept: float,
    level: float,
    slope: float,
    density_gain: float,
    doubt_gain: float,
    sure_length: float,
    self_similarities: Sequence[float],
    offsets: Sequence[float],
    lone_offset: float,
) -> Normalised:
    centres, similarity = centres_and_self_similarity(gallery)
    people = max(1, sum(name != STRANGER for name in gallery.names))
    cohort = np.float32(density_gain) * cohort
    thresholds = level - slope * NormalDist().inv_cdf(false_accept / people) + density(centres, cohort)
    thresholds += np.where(np.isnan(similarity), lone_offset, np.interp(similarity, self_similarities, offsets))
    lengths = np.sqrt(np.vecdot(gallery.embeddings, gallery.embeddings))
    doubts = np.bincount(gallery.owners, np.maximum(sure_length - lengths, 0)) / np.bincount(gallery.owners)
    return Normalised(
        centres, thresholds.astype(np.float32), (doubt_gain * doubts).astype(np.float32), cohort, sure_length
    )
