"""Histograms of local patterns: LBP, second-order LDP, and LDP with thresholded coding (Gao et al., 2014)."""

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.features import Extractor

# (down, right), clockwise from the top left; the first is the most significant bit.
_NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))  # 0°, 45°, 90°, 135°


def pattern_codes(image: Floats, coding: str, radius: int = 1, threshold: float = 0) -> Pixels:
    """Return uint8 (planes, height, width) codes of the pixels whose whole neighbourhood is in the image.

    "lbp" gives one plane. "sign" and "threshold" give one for each of the four derivatives.
    """

    def shifted(planes: Floats, down: int, right: int) -> Floats:
        top, left = radius * (1 + down), radius * (1 + right)
        return planes[..., top : top + planes.shape[-2] - 2 * radius, left : left + planes.shape[-1] - 2 * radius]

    if coding == "lbp":
        planes = image[None]
    else:
        planes = np.stack([shifted(image, 0, 0) - shifted(image, *direction) for direction in _DIRECTIONS])
    centre = shifted(planes, 0, 0)
    codes = np.zeros(centre.shape, np.uint8)
    for offset in _NEIGHBOURS:
        neighbour = shifted(planes, *offset)
        codes += codes
        if coding == "lbp":
            codes += neighbour > centre
        elif coding == "sign":
            codes += neighbour * centre <= 0
        else:
            codes += np.abs(neighbour - centre) > threshold
    return codes


def build(side: int, coding: str, grid: int, radius: int, smooth: float, gain: float, power: float) -> Extractor:
    """Give one row: a 256-bin histogram for each plane and each of grid² regions, adding up to 1, raised to `power`.

    The chip is first blurred by `smooth` pixels. Thresholded coding uses `gain` times the chip's mean brightness.
    """
    planes, margin = (1, radius) if coding == "lbp" else (4, 2 * radius)
    bands = np.arange(side - 2 * margin) * grid // (side - 2 * margin)
    first_bins = 256 * ((np.arange(planes)[:, None, None] * grid + bands[:, None]) * grid + bands)
    shares = (np.arange(first_bins.size + 1, dtype=np.float32) / first_bins.size) ** np.float32(power)

    def extract(chip: Pixels) -> Floats:
        # OpenCV blurs 8-bit images in fixed point, so codes are the same on every processor.
        image = (cv2.GaussianBlur(chip, (0, 0), smooth) if smooth else chip).astype(np.float32)
        codes = pattern_codes(image, coding, radius, gain * float(chip.mean()))
        return shares[np.bincount((first_bins + codes).ravel(), minlength=planes * grid * grid * 256)][None]

    return extract
