"""Made-up camera frames, for a device that has no video or camera at hand."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from facerun.vision.synthetic import synthetic_faces

FPS = 30
FACE_SIDE = 160


@cache
def _face() -> Pixels:
    return synthetic_faces(1, FACE_SIDE, variation=0.5)[0][0]


def synthetic_video(count: int, size: tuple[int, int], *, with_face: bool) -> Iterator[tuple[Pixels, float]]:
    """Yield frames and times of a softly lit wall with sensor noise, and perhaps a face that sways before it."""
    rng, (width, height) = np.random.default_rng(0), size
    wall = cv2.resize(rng.integers(80, 160, (4, 5, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    noise = (rng.integers(0, 7, (2, 2 * wall.size), np.int8) * np.array([[1], [-1]], np.int8)).sum(
        axis=0, dtype=np.int8
    )
    side = min(width, height) // 3
    face = cv2.resize(_face(), (side, side))
    for index in range(count):
        frame = wall.copy()
        if with_face:
            left = round((width - side) * (0.5 + 0.25 * np.sin(index / 25)))
            top = round((height - side) * (0.5 + 0.1 * np.sin(index / 11)))
            frame[top : top + side, left : left + side] = face
        start = rng.integers(wall.size)
        yield cv2.add(frame, noise[start : start + wall.size].reshape(wall.shape), dtype=cv2.CV_8U), index / FPS
