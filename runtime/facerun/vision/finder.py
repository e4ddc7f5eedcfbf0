"""Scanning a whole image for places that may hold a face."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from facerun.core.network import Network
from facerun.vision.geometry import RotatedBox, halve, to_grey

STRIDE = 8  # pixels a cell of the network's output
UNIT = 40.0  # the network gives log(face height / UNIT)
SMALLEST, LARGEST = 17, 110  # face heights that it was trained on
SEEN_WELL = 20  # The smallest face that is wanted is scaled to about this height.
LOW_LOGIT = -0.7
LOG_LEVELS = np.log((np.arange(256, dtype=np.float32) + 12) / 100)  # Dim light becomes a mere offset.
BAND_ROWS = 512  # A huge image is scanned in bands, which bounds the network's memory.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Proposal(NamedTuple):
    logit: float
    rbox: RotatedBox


def propose(
    network: Network, image: Pixels, min_face: float, origin: tuple[int, int] = (0, 0), low_logit: float = LOW_LOGIT
) -> list[Proposal]:
    """Return likely faces from `min_face` pixels tall up to the whole image, the likeliest first.

    Where `image` is part of a frame, `origin` is its corner there.
    """
    grey, scale = _reduced(image, max(min_face / SEEN_WELL, 0.5))
    cells: list[Proposal] = []
    while True:
        for top in range(0, max(1, len(grey) - LARGEST), BAND_ROWS - LARGEST):
            cells += _scan(network, grey[top : top + BAND_ROWS], top, scale, origin, low_logit)
        if min(grey.shape) < 0.7 * LARGEST:
            break
        grey, scale = halve(halve(grey)), 4 * scale
    return sorted(cells, key=lambda cell: -cell.logit)


def _reduced(image: Pixels, wanted: float) -> tuple[Pixels, float]:
    """Return the image in grey and about `wanted` times smaller, with the exact factor."""
    if wanted >= 4:  # Converting is the dear part, and half of the rows are plenty to average over.
        grey, scale = cv2.resize(to_grey(image[::2]), None, fx=0.5, fy=1), 2.0
    else:
        grey, scale = to_grey(image), 1.0
    while 2 * scale <= wanted:
        grey, scale = halve(grey), 2 * scale
    if 1 <= wanted / scale < 1.1:
        return grey, scale
    return cv2.resize(grey, None, fx=scale / wanted, fy=scale / wanted), wanted


def same_place(a: RotatedBox, b: RotatedBox) -> bool:
    return math.hypot(a.x - b.x, a.y - b.y) < 0.2 * (a.size + b.size) and 0.62 < a.size / b.size < 1.6


def _scan(
    network: Network, grey: Pixels, top: int, scale: float, origin: tuple[int, int], low_logit: float
) -> list[Proposal]:
    height, width = grey.shape
    if height % 16 or width % 16:
        grey = cv2.copyMakeBorder(grey, 0, -height % 16, 0, -width % 16, cv2.BORDER_REPLICATE)
    output = network(cv2.LUT(grey, LOG_LEVELS)[None, None])[0]
    columns, flat = output.shape[2], output.reshape(5, -1)
    peaks = output[0] >= np.maximum(cv2.dilate(output[0], _NEIGHBOURS), low_logit)
    hits = peaks.ravel().nonzero()[0]
    cells = []
    for index, (logit, dx, dy, log_size, roll) in zip(hits.tolist(), flat[:, hits].T.tolist(), strict=True):
        size = UNIT * math.exp(log_size)
        x, y = (index % columns + 0.5) * STRIDE + dx * size, (index // columns + 0.5) * STRIDE + dy * size + top
        cells.append(Proposal(logit, RotatedBox(x * scale + origin[0], y * scale + origin[1], size * scale, roll)))
    return cells
