"""Drawing glasses, sunglasses, masks and caps on grey faces."""

import random
from collections.abc import Callable

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels

Wear = Callable[[Pixels, Floats], Pixels]  # a grey image and its five landmarks in; a copy out
_CIRCLE = np.exp(2j * np.pi * np.arange(20) / 20)


def random_wear(rng: random.Random) -> Wear:
    """Return one made-up item, which looks the same on everybody who wears it."""
    return rng.choices((_glasses, sunglasses, mask, _cap), (4, 3, 3, 1))[0](rng)


def _points(places: Floats) -> Floats:
    """Complex places as OpenCV's points, with two bits of fraction."""
    return np.round(4 * np.stack((places.real, places.imag), axis=-1)).astype(np.int32)


def _axes(landmarks_xy: Floats) -> tuple[Floats, complex, complex]:
    """Return the landmarks as complex numbers, and steps across and down the face of about one eye distance."""
    places = landmarks_xy[:, 0] + 1j * landmarks_xy[:, 1]
    down = complex(places[3:].mean() - places[:2].mean())
    across = complex(places[1] - places[0])
    return places, 0.75 * across - 0.25j * down, down


def _lenses(rng: random.Random, opacity: float, tint: int) -> Wear:
    width, height, squareness = rng.uniform(0.36, 0.5), rng.uniform(0.2, 0.36 + 0.08 * opacity), rng.uniform(0.45, 1)
    rim, weight, drop = rng.choice((10, 30, 60, 120, 210)), rng.uniform(0.02, 0.09), rng.uniform(0, 0.09)
    xs, ys = (np.sign(part) * np.abs(part) ** squareness for part in (_CIRCLE.real, _CIRCLE.imag))

    def draw(image: Pixels, landmarks_xy: Floats) -> Pixels:
        places, across, down = _axes(landmarks_xy)
        lenses = [eye + width * xs * across + (height * ys + drop) * down for eye in places[:2]]
        tinted = cv2.fillPoly(image.copy(), [_points(lens) for lens in lenses], (tint,), cv2.LINE_AA, 2)
        image = cv2.addWeighted(tinted, opacity, image, 1 - opacity, 0)
        arms = [
            np.array((lenses[0][11], lenses[0][11] - 0.25 * across)),
            np.array((lenses[1][19], lenses[1][19] + 0.25 * across)),
        ]
        lines = [*lenses, *arms, np.array((lenses[0][19], lenses[1][11]))]
        thickness = max(1, round(weight * abs(down)))
        return cv2.polylines(image, [_points(line) for line in lines], True, (rim,), thickness, cv2.LINE_AA, 2)

    return draw


def _glasses(rng: random.Random) -> Wear:
    return _lenses(rng, rng.uniform(0, 0.25), rng.randrange(256))


def sunglasses(rng: random.Random) -> Wear:
    return _lenses(rng, min(1, rng.uniform(0.7, 1.3)), rng.randrange(50))


def _cloth(rng: random.Random, outline: Callable[[Floats, complex, complex], list[complex]]) -> Wear:
    level, folds = rng.choice((20, 60, 130, 190, 235)), rng.choice((0, 8, 25))
    pattern = np.clip([[rng.gauss(level, folds) for _ in range(2)] for _ in range(16)], 0, 255).astype(np.uint8)

    def draw(image: Pixels, landmarks_xy: Floats) -> Pixels:
        covered = cv2.fillPoly(np.zeros_like(image), [_points(np.array(outline(*_axes(landmarks_xy))))], (1,), shift=2)
        return cv2.copyTo(cv2.resize(pattern, image.shape[::-1]), covered, image.copy())

    return draw


def mask(rng: random.Random) -> Wear:
    bridge, cheek, width = rng.uniform(0.15, 0.5), rng.uniform(0.25, 0.6), rng.uniform(0.8, 1.1)

    def outline(places: Floats, across: complex, down: complex) -> list[complex]:
        eyes, half = places[:2].mean(), [(width, cheek), (0.95 * width, 1.1), (0.5 * width, 1.7)]
        corners = half + [(-x, y) for x, y in reversed(half)]
        return [eyes + bridge * down, *(eyes + x * across + y * down for x, y in corners)]

    return _cloth(rng, outline)


def _cap(rng: random.Random) -> Wear:
    brim = rng.uniform(0.15, 0.5)
    corners = ((-1.15, 0.15 - brim), (0, -brim), (1.15, 0.15 - brim), (0.9, -1.4), (-0.9, -1.4))
    return _cloth(rng, lambda places, across, down: [places[:2].mean() + x * across + y * down for x, y in corners])
