"""How one lamp lights a face, with the shadows that its nose and brows cast."""

import random
from functools import cache

import cv2
import numpy as np

from facerun.core.arrays import Floats
from facerun.vision.align import ChipGeometry

LAMPS = 1500


@cache
def shadings(geometry: ChipGeometry) -> Floats:
    """Return (LAMPS, side, side), from 0 in shadow to about 1, each for a head of another shape."""
    rng, side, template = random.Random(0), geometry.side, np.array(geometry.template_xy)
    eye_distance = template[1, 0] - template[0, 0]
    steps = ((np.arange(side) + 0.5) / side - 0.5).astype(np.float32)
    x, y = np.meshgrid(steps / eye_distance, (steps - template[0, 1]) / eye_distance)  # from between the eyes
    return np.array([_lit(_head(x, y, rng) * eye_distance * side, rng) for _ in range(LAMPS)], np.float32)


def _head(x: Floats, y: Floats, rng: random.Random) -> Floats:
    """Return heights toward the camera, in eye distances."""

    def bump(height: float, across: float, down: float, width: float, length: Floats | float) -> Floats:
        distance = ((np.abs(x) - across) / width) ** 2 + ((y - down - rng.gauss(0, 0.03)) / length) ** 2
        return height * rng.uniform(0.6, 1.4) * np.exp(-distance / 2)

    skull = np.sqrt(np.maximum(1 - (x / rng.uniform(1.05, 1.3)) ** 2 - ((y - 0.25) / 1.9) ** 2, 0.01))
    nose = bump(0.36, 0, 0.55, rng.uniform(0.13, 0.19), np.where(y < 0.55, 0.36, 0.1))
    sockets, brows = bump(-0.14, 0.42, 0, 0.24, 0.15), bump(0.05, 0.4, -0.3, 0.35, 0.1)
    cheeks, lips, chin = bump(0.07, 0.6, 0.5, 0.25, 0.25), bump(0.08, 0, 1, 0.3, 0.13), bump(0.08, 0, 1.5, 0.3, 0.15)
    return skull + nose + sockets + brows + cheeks + lips + chin


def _lit(heights: Floats, rng: random.Random) -> Floats:
    heights, side = heights.astype(np.float32), len(heights)
    angle, slant = rng.gauss(-np.pi / 2, 1.4), rng.uniform(0.3, 1.9)  # mostly from above, at times from behind
    toward_x, toward_y, rise = np.cos(angle), np.sin(angle), 1 / np.tan(slant)
    slope_y, slope_x = np.gradient(heights)
    facing = np.sin(slant) * (rise - slope_x * toward_x - slope_y * toward_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    lit = np.ones_like(heights)
    for distance in range(2, side // 2, 2):
        shift = np.array(((1, 0, -distance * toward_x), (0, 1, -distance * toward_y)))
        lit[cv2.warpAffine(heights, shift, (side, side)) > heights + distance * rise + 0.3] = 0
    shading = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.5, 1.5)) * np.maximum(facing, 0)
    return shading / max(shading.max(), 0.5)
