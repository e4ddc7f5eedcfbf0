"""Where a face sits in an image, and cutting that place out upright."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels

WINDOW_SIDE = 48  # pixels of the refiner's input
WINDOW_SPAN = 1.3  # face heights that this input covers


@dataclass(frozen=True, slots=True)
class RotatedBox:
    """A centre, a length and a clockwise roll in radians, all in image pixels."""

    x: float
    y: float
    size: float
    roll: float = 0.0

    def scaled(self, factor: float) -> "RotatedBox":
        return RotatedBox(self.x, self.y, self.size * factor, self.roll)

    def place(self, points_xy: Floats) -> Floats:
        """Map (n, 2) points, given in units of `size` from the centre, into the image."""
        cos, sin = self.size * math.cos(self.roll), self.size * math.sin(self.roll)
        return points_xy @ np.array(((cos, sin), (-sin, cos)), np.float32) + np.array((self.x, self.y), np.float32)

    def relative(self, points_xy: Floats) -> Floats:
        """The inverse of `place`."""
        return RotatedBox(0, 0, 1 / self.size, -self.roll).place(points_xy - np.array((self.x, self.y), np.float32))


def roll_of(landmarks_xy: Floats) -> float:
    """Return the roll of five landmarks. The eye line alone vanishes in profile, so the midline counts too."""
    (ax, ay), (bx, by), _, (cx, cy), (dx, dy) = landmarks_xy.tolist()
    down_x, down_y = (cx + dx - ax - bx) / 2, (cy + dy - ay - by) / 2
    return math.atan2(by - ay - down_x, bx - ax + down_y)


def within_reach(a: RotatedBox, b: RotatedBox, face_heights: float = 1.0) -> bool:
    return abs(complex(a.x - b.x, a.y - b.y)) < face_heights * max(a.size, b.size) and 0.5 < a.size / b.size < 2


def to_grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def to_bgr(image: Pixels) -> Pixels:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def halve(image: Pixels) -> Pixels:
    """Average 2x2 blocks. An odd edge is dropped, because OpenCV's fast path needs an exact factor."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def region_under(image: Pixels, square: RotatedBox, side: int, *, grey: bool) -> tuple[Pixels, int, int, int]:
    """Return the part of an image under `square`, fit to be sampled `side` times across.

    With it come its left and top edges, and the factor that it was reduced by. Only this part is converted.
    """
    reach = square.size * (abs(math.cos(square.roll)) + abs(math.sin(square.roll))) / 2 + 2
    left = max(0, min(int(square.x - reach), image.shape[1] - 2))
    top = max(0, min(int(square.y - reach), image.shape[0] - 2))
    region = image[top : max(top + 2, int(square.y + reach) + 1), left : max(left + 2, int(square.x + reach) + 1)]
    region, factor = to_grey(region) if grey else to_bgr(region), 1
    # A warp samples four pixels whatever its step, so a long step would alias.
    while square.size > 1.6 * side * factor and min(region.shape[:2]) >= 4:
        region, factor = halve(region), 2 * factor
    return region, left, top, factor


def cut(image: Pixels, square: RotatedBox, side: int, *, grey: bool = True) -> Pixels:
    """Return `square` upright as uint8 (side, side), or (side, side, 3) BGR. Beyond the image its edge repeats."""
    region, left, top, factor = region_under(image, square, side, grey=grey)
    x, y, step = (square.x - left) / factor, (square.y - top) / factor, square.size / side / factor
    a, b, middle = step * math.cos(square.roll), step * math.sin(square.roll), (side - 1) / 2
    matrix = np.array(((a, -b, x - 0.5 - (a - b) * middle), (b, a, y - 0.5 - (a + b) * middle)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(region, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def standardise(window: Pixels) -> Floats:
    """Return a grey window as float32 with zero mean and a spread near 1; a flat window stays flat."""
    mean, spread = cv2.meanStdDev(window)
    gain = 1 / (float(spread[0, 0]) + 2)
    return cv2.addWeighted(window, gain, window, 0, -float(mean[0, 0]) * gain, dtype=cv2.CV_32F)
