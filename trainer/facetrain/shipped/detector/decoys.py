"""Made-up things that have two eyes and are no human face. The training sets hold hardly any animals."""

import math
import random

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from facerun.vision.geometry import RotatedBox, cut
from facetrain.shipped.detector.photos import Photo, TrainingPhotos

SIDE, SIZE = 96, 56  # pixels of the picture, and of the head in it


def decoy(photos: TrainingPhotos, rng: random.Random) -> tuple[Photo, RotatedBox]:
    picture = (_muzzle if rng.random() < 0.75 else _dial)(_texture(photos, rng), _texture(photos, rng), rng)
    return Photo(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.2)), []), RotatedBox(SIDE / 2, SIDE / 2, SIZE)


def _texture(photos: TrainingPhotos, rng: random.Random) -> Pixels:
    place = RotatedBox(rng.uniform(40, 110), rng.uniform(40, 110), rng.uniform(30, 110), rng.uniform(0, 6.3))
    return cut(rng.choice(photos.sets["intel"]).grey, place, SIDE)


def _oval(picture: Pixels, x: float, y: float, width: float, height: float, level: float) -> None:
    """Lengths are in head heights, from the head's centre."""
    cv2.ellipse(picture, ((SIDE / 2 + SIZE * x, SIDE / 2 + SIZE * y), (SIZE * width, SIZE * height), 0), (level,), -1)


def _muzzle(behind: Pixels, fur: Pixels, rng: random.Random) -> Pixels:
    coat, width, turn = rng.uniform(70, 230), rng.uniform(0.8, 1.3), rng.gauss(0, 0.06)
    head = np.zeros_like(behind)
    _oval(head, 0, 0, width, rng.uniform(0.95, 1.3), coat)
    ears = rng.uniform(-0.55, 0), rng.uniform(0.2, 0.4), rng.uniform(0.3, 0.8), coat * rng.uniform(0.3, 1)
    snout, apart, patch = rng.uniform(0.1, 0.27), rng.uniform(0.14, 0.24), coat * rng.uniform(0.4, 1.1)
    for hand in (-1, 1):
        _oval(head, hand * 0.45 * width, *ears)
        _oval(head, turn + hand * apart, -0.12, 0.27, 0.25, patch)
    _oval(head, 2 * turn, snout + 0.07, rng.uniform(0.3, 0.55), rng.uniform(0.3, 0.5), coat * rng.uniform(0.5, 1.4))
    grain = rng.uniform(0.2, 1)
    furry = cv2.addWeighted(cv2.GaussianBlur(head, (0, 0), 2), 1, fur, grain, -grain * float(fur.mean()))
    picture = cv2.copyTo(furry, head, behind)
    eye, nose, dark = rng.uniform(0.08, 0.15), rng.uniform(0.1, 0.26), rng.uniform(0, 0.25) * coat
    for hand in (-1, 1):
        _oval(picture, turn + hand * apart, -0.12, 1.1 * eye, eye, dark)
        _oval(picture, turn + hand * apart + 0.01, -0.135, 0.02, 0.02, rng.uniform(dark, 255))
    _oval(picture, 2 * turn, snout, nose, 0.75 * nose, dark)
    _oval(picture, 2 * turn, snout + rng.uniform(0.13, 0.22), rng.uniform(0.1, 0.35), rng.uniform(0.02, 0.1), 2 * dark)
    return picture


def _dial(behind: Pixels, face: Pixels, rng: random.Random) -> Pixels:
    """A clock or a wheel."""
    disc, width, ink = np.zeros_like(behind), rng.uniform(0.6, 1.1), rng.randrange(120)
    _oval(behind, 0, 0, 1.15 * width, 1.15, ink)
    _oval(disc, 0, 0, width, 1, rng.uniform(100, 250))
    picture = cv2.copyTo(cv2.addWeighted(disc, 0.8, face, 0.3, 0), disc, behind)
    marks, reach, size = rng.choice((3, 4, 5, 6, 12)), rng.uniform(0.2, 0.42), rng.uniform(0.05, 0.2)
    for angle in rng.uniform(0, 6.3) + np.arange(marks) * 2 * math.pi / marks:
        _oval(picture, reach * width * math.cos(angle), reach * math.sin(angle), size * width, size, ink)
    for _ in range(rng.randrange(4)):
        cv2.line(picture, (SIDE // 2, SIDE // 2), (rng.randrange(28, 68), rng.randrange(28, 68)), (ink,), 2)
    return picture
