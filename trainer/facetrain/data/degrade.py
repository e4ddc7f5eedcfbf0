"""Random changes of light, focus and noise, as cheap cameras make them."""

import random
from collections.abc import Callable

import cv2
import numpy as np

from facerun.core.arrays import Pixels

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_NOISE = np.random.default_rng(0).standard_normal((512, 512), np.float32)


def degrade(grey: Pixels, rng: random.Random) -> Pixels:
    """Return a square grey image of at most 256 pixels, relit, and at times blurred, darkened or noisy."""
    side = len(grey)
    image = cv2.LUT(grey, _LEVELS ** (2 ** rng.uniform(-0.8, 1.0)))
    if rng.random() < 0.4:
        corners = np.array([rng.uniform(0.1, 1.3) for _ in range(9)], np.float32).reshape(3, 3)
        image = image * cv2.resize(corners, (side, side))
    if rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (5, 5), sigmaX=rng.uniform(0.3, 1.3), sigmaY=rng.uniform(0.3, 1.0))
    gain = 255 * (rng.uniform(0.12, 0.6) if rng.random() < 0.25 else rng.uniform(0.6, 1.25))
    x, y = rng.randrange(256), rng.randrange(256)
    noise = rng.uniform(0, min(8, gain / 20)) if rng.random() < 0.4 else 0
    lift = rng.uniform(0, 50) if rng.random() < 0.2 else 0
    return cv2.addWeighted(image, gain, _NOISE[y : y + side, x : x + side], noise, lift, dtype=cv2.CV_8U)


def motion_blur(image: Pixels, length: float, angle: float) -> Pixels:
    """Smear an image along a line of up to 8 pixels."""
    reach = length / 2 * np.array((np.cos(angle), np.sin(angle)))
    start, end = (np.round(4 * (4 + sign * reach)).astype(int).tolist() for sign in (-1, 1))
    streak = cv2.line(np.zeros((9, 9), np.float32), start, end, (1,), 1, cv2.LINE_8, 2)
    return cv2.filter2D(image, -1, streak / streak.sum())


def shade(grey: Pixels, rng: random.Random) -> Pixels:
    """Return a square grey image with one ragged side of it in shadow."""
    side, angle = len(grey), rng.uniform(0, 2 * np.pi)
    steps = np.linspace(-1, 1, side, dtype=np.float32)
    bumps = np.array([rng.gauss(0, 0.3) for _ in range(25)], np.float32).reshape(5, 5)
    facing = (
        np.cos(angle) * steps
        + 0.7 * np.sin(angle) * steps[:, None]
        + cv2.resize(bumps, (side, side), interpolation=cv2.INTER_CUBIC)
    )
    darkest, lit = rng.uniform(0.03, 0.5), 1 / (1 + np.exp((rng.uniform(-0.5, 0.5) - facing) * rng.uniform(2, 12)))
    return cv2.convertScaleAbs(grey * (darkest + (1 - darkest) * lit))


def random_camera(rng: random.Random) -> Callable[[Pixels], Pixels]:
    """Return one made-up camera, which marks every square grey chip with the same framing, focus, tone and codec."""

    def at_times(chance: float, value: float, otherwise: float) -> float:
        return value if rng.random() < chance else otherwise

    stretch_x, stretch_y, drop = (
        (rng.gauss(1.02, 0.07), rng.gauss(1.02, 0.07), rng.gauss(0, 2)) if rng.random() < 0.5 else (1, 1, 0)
    )
    reduction, blur = at_times(0.6, 2 ** rng.uniform(0, 1.4), 1), at_times(0.4, rng.uniform(0.3, 1.6), 0.1)
    tone = 255 * at_times(0.6, 2 ** rng.uniform(-2.7, 0.5), 1) * _LEVELS ** (2 ** rng.uniform(-0.7, 1.2))
    sharpening, noise = at_times(0.25, rng.uniform(0, 2), 0), at_times(0.4, rng.uniform(0, 4), 0)
    quality = int(at_times(0.4, rng.uniform(40, 95), 100))

    def shoot(chip: Pixels) -> Pixels:
        side, small, middle = len(chip), int(len(chip) / reduction), (len(chip) - 1) / 2
        framing = np.array(((stretch_x, 0, middle * (1 - stretch_x)), (0, stretch_y, middle * (1 - stretch_y) + drop)))
        image = cv2.warpAffine(cv2.LUT(chip, tone), framing, (side, side), borderMode=cv2.BORDER_REPLICATE)
        image = cv2.resize(cv2.GaussianBlur(image, (0, 0), blur), (small, small), interpolation=cv2.INTER_AREA)
        image = cv2.addWeighted(image, 1 + sharpening, cv2.GaussianBlur(image, (0, 0), 1), -sharpening, 0)
        x, y = rng.randrange(256), rng.randrange(256)
        image = cv2.addWeighted(image, 1, _NOISE[y : y + small, x : x + small], noise, 0, dtype=cv2.CV_8U)
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)), (side, side))

    return shoot
