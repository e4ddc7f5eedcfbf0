"""Random changes of light, focus and noise, as cheap cameras make them."""

import random

import cv2
import numpy as np

from facerun.arrays import Pixels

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
