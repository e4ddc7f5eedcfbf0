"""Cosine to each person's centre, against a threshold that rises with whatever strangers could share with them.

    threshold = level + slope * (normal quantile of false_accept / people)
              + an offset for the person's strongest trait
              + an offset for their self-similarity
              + doubt_gain * doubt of the person * doubt of the face

A *trait* is a direction along which different people look alike: infancy, a profile, a squeezed picture, a mask or
sunglasses. Photos that are very like each other come from one camera. *Doubt* is how far an embedding's length, which
is the network's confidence, falls short: two poor views look alike, but a poor view does not look like a good one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from facerun.classifiers.calibrated import centres_and_self_similarity, in_cosine_order
from facerun.classifiers.gallery import STRANGER, Gallery
from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats

MAX_THRESHOLD = 0.97


@dataclass(frozen=True, slots=True)
class Rule:
    level: float
    slope: float
    trait_floor: float  # in standard deviations
    trait_gain: float
    similarity_floor: float
    similarity_gain: float
    lone_offset: float  # for one photo, which has no self-similarity
    sure_length: float
    doubt_gain: float

    def thresholds(self, false_accept: float, trait: Floats, similarity: Floats) -> Floats:
        """Return each person's threshold for a sure face, given the share of strangers that they alone may take."""
        alike = self.similarity_gain * np.maximum(similarity - self.similarity_floor, 0)
        offsets = self.trait_gain * np.maximum(trait - self.trait_floor, 0)
        offsets += np.where(np.isnan(similarity), self.lone_offset, alike)
        return self.level - self.slope * NormalDist().inv_cdf(false_accept) + offsets

    def doubt(self, lengths: Floats) -> Floats:
        return np.maximum(self.sure_length - lengths, 0)


@dataclass(frozen=True, slots=True, eq=False)
class Adaptive:
    rule: Rule
    centres: Floats  # (people, components), of unit length
    thresholds: Floats  # (people,)
    doubt_gains: Floats  # (people,)

    def __call__(self, probes: Sequence[Floats]) -> Floats:
        rows = np.concatenate(probes)
        thresholds = self.thresholds + self.rule.doubt(np.sqrt(np.vecdot(rows, rows)))[:, None] * self.doubt_gains
        return in_cosine_order(unit(rows) @ self.centres.T, 1 / (1 - np.minimum(thresholds, MAX_THRESHOLD)))


def describe(gallery: Gallery, traits: Sequence[Sequence[float]]) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each person's centre, strongest trait, self-similarity and mean length."""
    centres, similarity = centres_and_self_similarity(gallery)
    lengths = np.bincount(gallery.owners, np.sqrt(np.vecdot(gallery.embeddings, gallery.embeddings)))
    return (
        centres,
        (centres @ np.array(traits, np.float32).T).max(axis=1),
        similarity,
        lengths / np.bincount(gallery.owners),
    )


def build(
    gallery: Gallery, metric: str, false_accept: float, traits: Sequence[Sequence[float]], **constants: float
) -> Adaptive:
    rule, (centres, trait, similarity, lengths) = Rule(**constants), describe(gallery, traits)
    thresholds = rule.thresholds(
        false_accept / max(1, sum(name != STRANGER for name in gallery.names)), trait, similarity
    )
    return Adaptive(
        rule, centres, thresholds.astype(np.float32), (rule.doubt_gain * rule.doubt(lengths)).astype(np.float32)
    )
