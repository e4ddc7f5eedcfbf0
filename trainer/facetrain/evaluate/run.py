"""`facetrain evaluate`: photos are read once for each chip geometry, and features computed once."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facerun.core.arrays import Indices, Pixels
from facerun.core.errors import FacerunError
from facerun.vision.align import ChipGeometry
from facetrain.data.photos import load_people
from facetrain.data.splits import Split, random_splits
from facetrain.evaluate.costs import measure
from facetrain.evaluate.openset import households
from facetrain.evaluate.results import Result
from facetrain.evaluate.trials import run_trials
from facetrain.evaluate.workers import Workers
from facetrain.pipelines import Pipeline
from facetrain.training import calibrate
from facetrain.training.samples import Samples, by_feature, extract

log = logging.getLogger(__name__)
STRANGER_SHARE = 0.25  # of the people, in an open-set split
CALIBRATED = 3  # splits; a paper's pipeline needs up to ten more fits for each


@dataclass(frozen=True, slots=True, eq=False)
class Faces:
    chips: list[Pixels]
    labels: Indices
    names: list[str]

    @classmethod
    def of(cls, chips: list[Pixels], names: list[str]) -> "Faces":
        people, labels = np.unique(names, return_inverse=True)
        return cls(chips, labels, people.tolist())


@dataclass(frozen=True, slots=True)
class Protocol:
    photos: Path
    cropped: bool
    per_person: int
    splits: int
    seed: int = 0
    false_accept: float = 0.01


def evaluate(pipelines: Sequence[Pipeline], protocol: Protocol, workers: Workers) -> Iterator[Result]:
    loaded: dict[ChipGeometry, Faces] = {}
    said: list[str] = []
    for group in by_feature(pipelines):
        if (geometry := group[0].geometry) not in loaded:
            loaded[geometry] = _load(protocol, geometry, said)
        faces = loaded[geometry]
        samples = extract(group[0], faces.chips)
        splits = random_splits(faces.labels, protocol.per_person, protocol.splits, protocol.seed)
        if not all(samples.counts[split.train].any() for split in splits):
            raise FacerunError(f"Too few photos have a SIFT keypoint, which {group[0].name} needs. Use sharper photos.")
        members = len(faces.names) - max(1, round(STRANGER_SHARE * len(faces.names)))
        opened = list(households(splits, faces.labels, members, protocol.seed)) if members > 1 else []
        opened = [split for split in opened if samples.counts[split.train].any()]
        trials = run_trials(group, samples, faces.labels, splits + opened, workers)
        for pipeline, outcomes in zip(group, trials, strict=True):
            costs = measure(pipeline, faces.chips, samples, faces.labels, splits[0])
            judged = (opened or splits)[:CALIBRATED]
            thresholds = [_threshold(pipeline, samples, faces.labels, split, protocol.false_accept) for split in judged]
            tests = {
                at
                for split in judged
                for at in split.test[np.isin(faces.labels[split.test], faces.labels[split.train])]
            }
            parts = outcomes[: len(splits)], outcomes[len(splits) :]
            yield Result(pipeline, faces.names, *parts, costs, thresholds, len(tests), said)


def _threshold(pipeline: Pipeline, samples: Samples, labels: Indices, split: Split, false_accept: float) -> float:
    """Return what `train` would set, given this split's training photos alone."""
    if pipeline.base:
        return pipeline.base.threshold
    train = split.train[samples.counts[split.train] > 0]
    people = np.unique(labels[train], return_inverse=True)[1]
    return calibrate.threshold(calibrate.held_out_people(pipeline, samples.only(train), people), false_accept)


def _load(protocol: Protocol, geometry: ChipGeometry, said: list[str]) -> Faces:
    photos = load_people(protocol.photos, geometry, cropped=protocol.cropped, screen=False)
    notes = photos.warnings + [f"Skipped {path}: {reason}" for path, reason in photos.skipped]
    # A copy on each side of a split would be a test on a training photo.
    distinct = {(name, chip.tobytes()): chip for name, chip in zip(photos.names, photos.chips, strict=True)}
    if copies := len(photos.chips) - len(distinct):
        notes.append(f"Left out {copies} exact copies of other photos.")
    counts = Counter(name for name, _ in distinct)
    few = [name for name, count in counts.items() if count <= protocol.per_person]
    if len(counts) - len(few) < 2:
        raise FacerunError(
            f"Testing needs at least 2 people with more than {protocol.per_person} different photos, and "
            f"{protocol.photos} has {len(counts) - len(few)}. Add photos, or lower --train-per-person."
        )
    if few:
        listed = ", ".join(few[:10]) + (f" and {len(few) - 10} more" if len(few) > 10 else "")
        notes.append(f"Left out, as {protocol.per_person} training photos leave none to test: {listed}.")
    for note in notes:
        if note not in said:
            log.warning(note)
            said.append(note)
    kept = [key for key in distinct if counts[key[0]] > protocol.per_person]
    return Faces.of([distinct[key] for key in kept], [name for name, _ in kept])
