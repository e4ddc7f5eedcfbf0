"""The labelled photos that the detector is trained and measured on."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facerun.arrays import Floats, Pixels
from facerun.vision.pose import Pose, roll_of
from facetrain.holdout import fold_of

SURE_SCORE = 0.8  # A label under this marks a region to ignore.
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    pose: Pose  # centre and height of the box
    width: float
    landmarks_xy: Floats
    sure: bool


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    grey: Pixels
    labels: list[Label]


def load_photos(data: Path, folder: str, *, held_out: bool) -> list[Photo]:
    """Read one folder of `data` with its rows of faces.csv. LFW is split by person, scenes by photo."""
    labels: dict[str, list[Label]] = defaultdict(list)
    with (data / "faces.csv").open(newline="") as file:
        for name, *cells in list(csv.reader(file))[1:]:
            if name.startswith(folder):
                left, top, right, bottom, *points, score = map(float, cells)
                landmarks = np.array(points, np.float32).reshape(5, 2)
                pose = Pose((left + right) / 2, (top + bottom) / 2, bottom - top, roll_of(landmarks))
                labels[name].append(Label(pose, right - left, landmarks, score >= SURE_SCORE))
    return [
        Photo(np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)), labels[path.relative_to(data).as_posix()])
        for path in sorted((data / folder).rglob("*.jpg"))
        if (fold_of(path.parent.name if folder == "lfw" else path.name) == 0) == held_out
    ]


class TrainingSet:
    """The training share of every set, with its sure faces listed for drawing at random."""

    def __init__(self, data: Path) -> None:
        portraits, actions, self.houses = (
            load_photos(data, folder, held_out=False) for folder in ("lfw", "scenes/stanford40", "scenes/houses")
        )
        self.scenes = actions + self.houses * 2 + portraits[::8]
        # Scenes hold the varied poses, so their faces count twice.
        self.faces = [
            (photo, label)
            for photo in portraits + actions * 2
            for label in photo.labels
            if label.sure and label.pose.size >= 20
        ]
