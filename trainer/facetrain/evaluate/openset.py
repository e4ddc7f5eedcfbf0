"""The open-set protocol: some people are enrolled, everybody is probed, and the rest must stay unnamed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facerun.core.arrays import Floats, Indices
from facetrain.data.splits import Split


def households(splits: Iterable[Split], labels: Indices, size: int, seed: int) -> Iterator[Split]:
    """Keep `size` random people's training photos in each split. Everyone else's test photos are strangers'."""
    for number, split in enumerate(splits):
        members = np.random.default_rng((seed, number, 1)).permutation(np.unique(labels[split.test]))[-size:]
        yield replace(split, train=split.train[np.isin(labels[split.train], members)])


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    """One value for each test photo."""

    labels: Indices
    nearest: Indices
    distances: Floats  # to the nearest
    ranks: Indices  # of the right person, from 0; the number of people where they could not be compared
    known: NDArray[np.bool_]  # false for strangers

    @classmethod
    def of(cls, table: Floats, labels: Indices, enrolled: Indices) -> Self:
        """From (probes, people) distances, which are infinite where there is nothing to compare."""
        own, distances = table[np.arange(len(labels)), labels], table.min(axis=1)
        nearest = np.where(np.isfinite(distances), table.argmin(axis=1), -1)
        ranks = np.where(nearest == labels, 0, np.maximum(1, (table < own[:, None]).sum(axis=1)))
        ranks = np.where(np.isfinite(own), ranks, table.shape[1])
        return cls(labels, nearest, distances, ranks, np.isin(labels, enrolled))

    @classmethod
    def pooled(cls, outcomes: Iterable[Self]) -> Self:
        rows = [[getattr(outcome, column.name) for column in fields(cls)] for outcome in outcomes]
        return cls(*map(np.concatenate, zip(*rows, strict=True)))

    @property
    def accuracy(self) -> float:
        """The share of members' photos that are nearest to the right person."""
        return float(np.mean(self.ranks[self.known] == 0))

    def members_named(self, thresholds: Floats | float) -> Floats:
        return np.searchsorted(np.sort(self.distances[self.ranks == 0]), thresholds) / self.known.sum()

    def strangers_named(self, threshold: float) -> float:
        return float(np.mean(self.distances[~self.known] < threshold))

    def named_at(self, false_accepts: Floats | float) -> Floats:
        """Return the share of members rightly named by the one threshold that names each share of strangers."""
        strangers = np.sort(self.distances[~self.known])
        places = np.floor(np.multiply(false_accepts, len(strangers))).astype(int)
        return self.members_named(strangers[np.minimum(places, len(strangers) - 1)])
