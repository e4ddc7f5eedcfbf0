"""The papers' data sets, and scoring pipelines on them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facerun.core.arrays import Floats
from facerun.core.errors import FacerunError
from facerun.sources.photos import UnreadablePhotoError, list_photos, read_photo, visible_entries
from facerun.vision.align import ChipGeometry, resize_to_chip
from facetrain.data.photos import load_people
from facetrain.data.splits import Split, random_splits
from facetrain.evaluate.costs import Costs, measure
from facetrain.evaluate.run import Faces
from facetrain.evaluate.trials import run_trials
from facetrain.evaluate.workers import IN_PROCESS, Workers
from facetrain.pipelines import Pipeline
from facetrain.training.samples import by_feature, extract

log = logging.getLogger(__name__)
TITLES = {"orl": "ORL", "yale": "Yale", "pie": "PIE"}
TIE = 0.002  # Shares that are closer than this differ by less than the splits' noise.
PIE_PEOPLE = 25
# File numbers. Within a block of 21, the same position is the same flash.
PIE_POSES = (79, 16, 37, 58, 100)  # the first file of each flash-only block, frontal first
PIE_FLASHES, PIE_LIT, PIE_NEUTRAL = 21, 143, 164  # frontal: room light with each flash, then room light alone
PIE_FILES = (*range(16, 121), *range(PIE_LIT, PIE_NEUTRAL + 1))


class MissingDataError(FacerunError):
    """It skips only the experiments on that set."""


@dataclass(frozen=True, slots=True)
class Claim:
    claim: str
    paper: str
    ours: str
    verdict: str


def judged(claim: str, paper: str, ours: str, holds: object) -> Claim:
    return Claim(claim, paper, ours, "holds" if holds else "does not hold")


def leads(claim: str, shares: Mapping[str, float], lead: float) -> Claim:
    """Matcher a comparison, given how far the claimed winner is ahead."""
    ours = listed(shares)
    return Claim(claim, "no figure", ours, "tie") if abs(lead) < TIE else judged(claim, "no figure", ours, lead > 0)


def reached(claim: str, paper: float, ours: float, about: bool = False) -> Claim:
    """Matcher a figure. One that the paper gives only roughly is met within a point."""
    return judged(claim, f"{'about ' * about}{100 * paper:g}%", f"{ours:.1%}", ours >= paper - 0.01 * about)


def listed(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


@dataclass(frozen=True, slots=True)
class Findings:
    claims: list[Claim]
    parts: list[str] = field(default_factory=list)  # of the page


class Bench:
    def __init__(self, data: Path, max_splits: int | None, seed: int, workers: Workers = IN_PROCESS) -> None:
        if not any((data / name).is_dir() for name in TITLES):
            raise FacerunError(f"{data} has no folder orl, yale or pie. docs/evaluation.md says where to get each set.")
        self.data, self.max_splits, self.seed, self._workers = data, max_splits, seed, workers
        self._faces: dict[tuple[str, ChipGeometry], Faces] = {}

    def faces(self, name: str, pipeline: Pipeline) -> Faces:
        if (key := (name, pipeline.geometry)) not in self._faces:
            try:
                self._faces[key] = _load(self.data / name, pipeline.geometry)
            except FacerunError as error:
                raise MissingDataError(str(error)) from None
        return self._faces[key]

    def splits(self, name: str, pipeline: Pipeline, per_person: int, count: int) -> list[Split]:
        labels = self.faces(name, pipeline).labels
        return random_splits(labels, per_person, min(count, self.max_splits or count), self.seed)

    def accuracies(self, name: str, pipelines: Sequence[Pipeline], *protocols: Sequence[Split]) -> Floats:
        """Return the mean rank-1, (pipelines, protocols), where a protocol is a list of splits."""
        means, ends = {}, np.cumsum([len(splits) for splits in protocols])
        for group in by_feature(pipelines):
            faces, splits = self.faces(name, group[0]), [split for splits in protocols for split in splits]
            outcomes = run_trials(group, extract(group[0], faces.chips), faces.labels, splits, self._workers)
            for pipeline, own in zip(group, outcomes, strict=True):
                means[pipeline] = [part.mean() for part in np.split(np.array([one.accuracy for one in own]), ends[:-1])]
        return np.array([means[pipeline] for pipeline in pipelines])

    def sweep(
        self, name: str, pipelines: Mapping[str, Pipeline], sizes: Sequence[int], splits: Sequence[Split]
    ) -> dict[str, Floats]:
        """Return each pipeline's rank-1 at each number of components."""
        sized = [pipeline.but(components=size) for pipeline in pipelines.values() for size in sizes]
        return dict(zip(pipelines, self.accuracies(name, sized, splits).reshape(len(pipelines), -1), strict=True))

    def by_training_size(
        self, name: str, pipelines: Mapping[str, Pipeline], sizes: Sequence[int], count: int
    ) -> dict[str, Floats]:
        """Return each pipeline's rank-1 at each number of training photos a person."""
        rows = list(pipelines.values())
        protocols = [self.splits(name, rows[0], size, count) for size in sizes]
        return dict(zip(pipelines, self.accuracies(name, rows, *protocols), strict=True))

    def costs(self, name: str, pipeline: Pipeline) -> Costs:
        faces, split = self.faces(name, pipeline), self.splits(name, pipeline, 5, 1)[0]
        return measure(pipeline, faces.chips, extract(pipeline, faces.chips), faces.labels, split)


def _load(folder: Path, geometry: ChipGeometry) -> Faces:
    if not folder.is_dir():
        raise FacerunError(f"{folder} is missing")
    if folder.name == "yale":
        photos = load_people(folder, geometry, cropped=False, screen=False)
        chips, names, skipped = photos.chips, photos.names, photos.skipped
    else:
        chips, names, skipped = [], [], []
        for name, path in _pie_files(folder) if folder.name == "pie" else _files(folder):
            try:
                chips.append(resize_to_chip(read_photo(path).pixels, geometry))
                names.append(name)
            except UnreadablePhotoError as error:
                if folder.name == "pie":  # Its protocols count on every file.
                    raise FacerunError(f"{path}: {error}") from None
                skipped.append((path, str(error)))
    for path, reason in skipped:
        log.warning(f"Skipped {path}: {reason}")
    faces = Faces.of(chips, names)
    if len(faces.names) < 2 or np.bincount(faces.labels).max() < 10:
        raise FacerunError(f"{folder} is not the whole set, with one folder of 10 or more photos a person")
    return faces


def _files(folder: Path) -> list[tuple[str, Path]]:
    return [
        (person.name, path) for person in visible_entries(folder) if person.is_dir() for path in list_photos([person])
    ]


def _pie_files(folder: Path) -> list[tuple[str, Path]]:
    return [
        (f"{person:02}", folder / str(person) / f"{number}.jpg")
        for person in range(1, PIE_PEOPLE + 1)
        for number in PIE_FILES
    ]
