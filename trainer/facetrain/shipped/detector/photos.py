"""The labelled photos that the detector is trained on."""

import random
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.vision.geometry import RotatedBox, roll_of
from facetrain.shipped.labels import load_labels

SURE_SCORE = 0.72  # A label under this marks a region to ignore.
MAX_SIDE, PORTRAIT_FACE = 450, 100  # pixels to which photos are reduced, to fit in memory
# The share of the faces drawn that each set gives. Scenes hold the varied poses, and portraits the varied people.
FACE_SHARES = {"fddb": 36, "stanford40": 12, "rmfd": 5, "fairface": 24, "cfp": 7, "all-age": 6, "celeba": 10}
SCENE_SHARES = {"fddb": 40, "stanford40": 18, "houses": 22, "intel": 17, "rmfd": 3}
MAX_PHOTOS = 32_000  # of one set


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    rbox: RotatedBox  # centre and height of the box
    width: float
    landmarks_xy: Floats
    score: float

    @classmethod
    def of(cls, row: Floats, scale: float = 1.0) -> "Label":
        """From a row of `Labeller`."""
        left, top, width, height = (scale * row[:4]).tolist()
        landmarks = scale * row[4:14].reshape(5, 2)
        return cls(
            RotatedBox(left + width / 2, top + height / 2, height, roll_of(landmarks)), width, landmarks, row[14]
        )

    @property
    def sure(self) -> bool:
        return self.score >= SURE_SCORE


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    grey: Pixels
    labels: list[Label]


class TrainingPhotos:
    def __init__(self, data: Path, work: Path) -> None:
        self.sets = {name: _load(data, work, name) for name in FACE_SHARES | SCENE_SHARES}
        self._faces = [
            [
                (photo, label)
                for photo in self.sets[name]
                for label in photo.labels
                if label.sure and label.rbox.size > 17
            ]
            for name in FACE_SHARES
        ]

    def face(self, rng: random.Random) -> tuple[Photo, Label]:
        return rng.choice(rng.choices(self._faces, list(FACE_SHARES.values()))[0])

    def scene(self, rng: random.Random) -> Photo:
        """Draw a photo in which every face is labelled."""
        return rng.choice(self.sets[rng.choices(list(SCENE_SHARES), list(SCENE_SHARES.values()))[0]])


def _load(data: Path, work: Path, name: str) -> list[Photo]:
    labelled, photos = load_labels(data, work, name), []
    rows = np.split(labelled.rows, np.searchsorted(labelled.row_entries, range(1, len(labelled.entries))))
    pairs = [(entry, found) for entry, found in zip(labelled.entries, rows, strict=True) if entry.part == "train"]
    for entry, found in pairs[:MAX_PHOTOS]:
        if (grey := cv2.imread(str(entry.path), cv2.IMREAD_GRAYSCALE)) is not None:
            scale = min(1, (PORTRAIT_FACE * entry.framing or MAX_SIDE) / max(grey.shape))
            grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            photos.append(Photo(grey, [Label.of(row, scale) for row in found]))
    return photos
