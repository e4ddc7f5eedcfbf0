"""Protocols on photos: random households, with everybody else in the set as strangers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from accuracy.systems import Shot, System
from facerun.arrays import Floats, Indices

PHOTOS = 5
Enrol = Callable[[Indices, np.random.Generator], Floats]  # a member's five photos -> what is enrolled


@dataclass(frozen=True)
class Outcome:
    right: Floats  # whether the nearest person of each member's probe is that member
    members: Floats  # distances
    strangers: Floats

    def named(self, threshold: float) -> str:
        named = 100 * np.mean(self.right & (self.members < threshold))
        return f"{named:.1f} / {100 * np.mean(self.strangers < threshold):.1f}%"

    def at_one_percent(self) -> str:
        return f"{100 * np.mean(self.right & (self.members < np.quantile(self.strangers, 0.01))):.1f}%"

    def rank_one(self) -> str:
        return f"{100 * np.mean(self.right):.1f}%"


def people_of(shots: list[Shot]) -> Indices:
    return np.unique([shot.path.parent.name for shot in shots], return_inverse=True)[1]


def splits(people: Indices, size: int, rounds: int) -> Iterator[list[Indices]]:
    """Yield households: each member's photos, shuffled. The same arguments give every system the same ones."""
    rng = np.random.default_rng(size)
    for _ in range(rounds):
        members = rng.choice(np.flatnonzero(np.bincount(people) > PHOTOS), size, replace=False)
        yield [rng.permutation(np.flatnonzero(people == member)) for member in members]


def run(
    system: System, described: Floats, people: Indices, size: int, rounds: int, enrol: Enrol | None = None
) -> Outcome:
    rng, results = np.random.default_rng(0), []
    for household in splits(people, size, rounds):
        enrolled = [enrol(photos[:PHOTOS], rng) if enrol else described[photos[:PHOTOS]] for photos in household]
        owners = np.repeat([people[photos[0]] for photos in household], [len(rows) for rows in enrolled])
        probes = np.concatenate([photos[PHOTOS:] for photos in household])
        strangers = rng.permutation(np.flatnonzero(~np.isin(people, owners)))[:1000]
        nearest, distances = system.match(np.concatenate(enrolled), owners, described[np.r_[probes, strangers]])
        results.append((nearest[: len(probes)] == people[probes], distances[: len(probes)], distances[len(probes) :]))
    return Outcome(*(np.concatenate(column) for column in zip(*results, strict=True)))


def one_photo(described: Floats) -> Enrol:
    return lambda photos, _: described[photos[:1]]


def burst(bursts: Floats) -> Enrol:
    return lambda photos, _: bursts[photos[0]]


def mixed(described: Floats, album: Floats, album_people: Indices) -> Enrol:
    """Two photos by the camera and three from an album. No set has both of one person, so the album is another's."""

    def enrol(photos: Indices, rng: np.random.Generator) -> Floats:
        other = rng.choice(np.flatnonzero(np.bincount(album_people) >= 3))
        return np.concatenate((described[photos[:2]], album[album_people == other][:3]))

    return enrol
