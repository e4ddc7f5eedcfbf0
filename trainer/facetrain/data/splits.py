"""Which photos train and which test."""

from dataclasses import dataclass

import numpy as np

from facerun.core.arrays import Indices

NAMED_SHARE = 0.6  # of each person's training photos, for the semi-supervised pipelines


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    train: Indices
    test: Indices
    unnamed: Indices  # the training photos whose names a semi-supervised pipeline is not told
    true_gallery: bool = False  # whether it is told them for the gallery, after clustering


def random_splits(labels: Indices, per_person: int, count: int, seed: int) -> list[Split]:
    """Draw each person's training photos independently. Split n is the same whatever `count` is."""
    named = max(1, round(NAMED_SHARE * per_person))
    splits = []
    for number in range(count):
        order = np.lexsort((np.random.default_rng((seed, number)).random(len(labels)), labels))
        places = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
        training = places < per_person
        splits.append(Split(order[training], order[~training], order[training & (places >= named)]))
    return splits
