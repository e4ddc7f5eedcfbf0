"""What the student sees: several faces through one made-up camera, in one light, perhaps all wearing one thing.

What they share tells nothing of who they are, and the loss holds them as far apart as the teacher does.
"""

import math
import random

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.vision.align import ChipGeometry
from facetrain.data.degrade import motion_blur
from facetrain.shipped.embedder.light import LAMPS, shadings
from facetrain.shipped.labels import CROP
from facetrain.shipped.wear import random_wear

SIDE = 64
CHIP = ChipGeometry(
    SIDE, ChipGeometry.around_face(SIDE, span=0.86, drop=0.06).template_xy, realign=True, fit_in_chip=True
)
_SPAN = CROP.template_xy[1][0] / CHIP.template_xy[1][0]  # the chip's side, in crop sides
_DROP = CROP.template_xy[1][1] - _SPAN * CHIP.template_xy[1][1]
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_NOISE = np.random.default_rng(0).standard_normal((4096, 2 * SIDE), np.float32)


def views(crops: Pixels, landmarks: Floats, rng: random.Random, *, clean: bool = False) -> Pixels:
    """Return (faces, SIDE, SIDE) chips from crops and their landmarks, as `Labelled` has them."""
    if clean:
        return np.array([framed(crop, 1, 0, rng) for crop in crops])
    wear = random_wear(rng) if rng.random() < 0.13 else None
    squeeze = 2 ** (rng.uniform(-1, 0.8) if rng.random() < 0.05 else rng.gauss(0, 0.03))
    jitter = rng.choice((0.5, 0.5, 1, 1, 1.7))
    worn = [
        wear(crop, (points + 0.5) * CROP.side) if wear else crop for crop, points in zip(crops, landmarks, strict=True)
    ]
    chips = np.array([framed(crop, squeeze, jitter, rng) for crop in worn])
    harsh = rng.random() < 0.13
    # The faces go on as one tall image, which saves most of the calls.
    strip = _photographed(_relit(chips, harsh, rng).reshape(-1, SIDE), harsh, rng)
    chips = strip.reshape(-1, SIDE, SIDE)
    if rng.random() < (0.5 if harsh else 0.02):  # a crop from the brows to the chin, as in research sets
        top, bottom, edge = rng.randrange(6, 13), rng.randrange(2, 9), rng.randrange(6, 12)
        chips = np.pad(chips[:, top:-bottom, edge:-edge], ((0, 0), (top, bottom), (edge, edge)), "edge")
    return chips


def framed(crop: Pixels, squeeze: float, jitter: float, rng: random.Random) -> Pixels:
    step = _SPAN * CROP.side / SIDE * math.exp(rng.gauss(0, 0.03 * jitter))
    # Alignment fits a squeezed face by a compromise between its width and its height.
    fit = (1 + squeeze**2) / (1 + squeeze)
    across, down = step * fit / squeeze * (rng.choice((-1, 1)) if jitter else 1), step * fit
    roll, middle = rng.gauss(0, 0.035 * jitter), (SIDE - 1) / 2
    x, y = (rng.gauss((CROP.side - 1) / 2, 1.1 * jitter) + drop for drop in (0, _DROP * CROP.side))
    a, b, c, d = across * math.cos(roll), -down * math.sin(roll), across * math.sin(roll), down * math.cos(roll)
    matrix = np.array(((a, b, x - (a + b) * middle), (c, d, y - (c + d) * middle)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(crop, matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _relit(chips: Pixels, harsh: bool, rng: random.Random) -> Floats:
    """Return levels from 0 to about 1."""
    levels = cv2.LUT(chips.reshape(-1, SIDE), _LEVELS**2 ** rng.gauss(0, 0.35)).reshape(chips.shape)
    if harsh or rng.random() < 0.12:
        ambient = 2 ** rng.uniform(-5, -2) if harsh else rng.uniform(0.2, 0.6)
        return levels * (ambient + (1.4 - ambient) * shadings(CHIP)[rng.randrange(LAMPS)])
    if rng.random() < 0.25:
        corners = np.array([rng.uniform(0.3, 1.3) for _ in range(9)], np.float32).reshape(3, 3)
        return levels * cv2.resize(corners, (SIDE, SIDE))
    return levels


def _photographed(strip: Floats, harsh: bool, rng: random.Random) -> Pixels:
    spoilt = 0.3 if harsh else 1  # One kind of harm makes the next less likely, which leaves something to learn from.
    if rng.random() < 0.15 * spoilt:
        spoilt *= 0.4
        strip = motion_blur(strip, rng.uniform(2, 8), rng.gauss(0, 0.9))
    elif rng.random() < 0.1:
        strip = cv2.addWeighted(strip, 1 - (mix := rng.uniform(-1, 1)), cv2.GaussianBlur(strip, (0, 0), 1.3), mix, 0)
    side = rng.randrange(26, 56) if rng.random() < 0.27 * spoilt else SIDE
    small = cv2.resize(strip, (side, side * len(strip) // SIDE), interpolation=cv2.INTER_AREA)
    dark = rng.random() < 0.18 * spoilt
    gain = 255 * (rng.uniform(0.14, 0.45) if dark else rng.uniform(0.7, 1.2))
    noise = rng.uniform(0.5, 2 if harsh else 3.5) if dark else rng.uniform(0, 5 * spoilt) * (rng.random() < 0.2)
    row, column = rng.randrange(len(_NOISE) - len(small)), rng.randrange(SIDE)
    grain = _NOISE[row : row + len(small), column : column + side]
    image = cv2.addWeighted(small, gain, grain, noise, rng.uniform(0, 30) * (rng.random() < 0.15), dtype=cv2.CV_8U)
    if rng.random() < (0.7 if side < SIDE else 0.1 * spoilt):  # A video codec's blocks harm a face much as JPEG's do.
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randrange(55 if dark else 25, 90)])[1]
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return cv2.resize(image, strip.shape[::-1])
