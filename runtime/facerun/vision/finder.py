"""Scanning a whole image for places that may hold a face."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from facerun.arrays import Pixels
from facerun.network import Network
from facerun.vision.pose import Pose, halve, to_grey

STRIDE = 8  # pixels a cell of the network's output
UNIT = 40.0  # the network gives log(face height / UNIT)
SMALLEST, LARGEST = 17, 110  # face heights that it was trained on
LOW_LOGIT = -0.9
LOG_LEVELS = np.log((np.arange(256, dtype=np.float32) + 12) / 100)  # Dim light becomes a mere offset.
BAND_ROWS = 512  # A huge image is scanned in bands, which bounds the network's memory.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Proposal(NamedTuple):
    logit: float
    pose: Pose


def propose(
    network: Network, image: Pixels, min_face: float, origin: tuple[int, int] = (0, 0), low_logit: float = LOW_LOGIT
) -> list[Proposal]:
    """Return likely faces from `min_face` pixels tall up to the whole image, the likeliest first.

    Where `image` is part of a frame, `origin` is its corner there.
    """
    scale = max(min_face / (SMALLEST + 1), 0.5)
    grey = _reduced(image, scale)
    cells: list[Proposal] = []
    while True:
        for top in range(0, max(1, len(grey) - LARGEST), BAND_ROWS - LARGEST):
            cells += _scan(network, grey[top : top + BAND_ROWS], top, scale, origin, low_logit)
        if min(grey.shape) < 0.7 * LARGEST:
            break
        grey, scale = halve(halve(grey)), 4 * scale
    return sorted(cells, key=lambda cell: -cell.logit)


def _reduced(image: Pixels, scale: float) -> Pixels:
    """Return the image in grey, `scale` times smaller. Converting is the dear part, so rows are skipped first."""
    skip = max(1, min(int(scale), round(scale / 1.5)))
    grey, across, down = to_grey(image[skip // 2 :: skip]), scale, scale / skip
    if across > 3:  # Bilinear sampling averages two pixels, and would alias.
        grey = cv2.blur(grey, (round(across / 1.5), 1))
    return cv2.resize(grey, None, fx=1 / across, fy=1 / down)


def same_place(a: Pose, b: Pose) -> bool:
    return math.hypot(a.x - b.x, a.y - b.y) < 0.2 * (a.size + b.size) and 0.62 < a.size / b.size < 1.6


def _scan(
    network: Network, grey: Pixels, top: int, scale: float, origin: tuple[int, int], low_logit: float
) -> list[Proposal]:
    height, width = grey.shape
    if height % 16 or width % 16:
        grey = cv2.copyMakeBorder(grey, 0, -height % 16, 0, -width % 16, cv2.BORDER_REPLICATE)
    output = network(grey.astype(np.float32)[None, None])[0]
    columns, flat = output.shape[2], output.reshape(5, -1)
    peaks = output[0] >= np.maximum(cv2.dilate(output[0], _NEIGHBOURS), low_logit)
    hits = peaks.ravel().nonzero()[0]
    cells = []
    for index, (logit, dx, dy, log_size, roll) in zip(hits.tolist(), flat[:, hits].T.tolist(), strict=True):
        size = UNIT * math.exp(log_size)
        x, y = (index % columns + 0.5) * STRIDE + dx * size, (index // columns + 0.5) * STRIDE + dy * size + top
        cells.append(Proposal(logit, Pose(x * scale + origin[0], y * scale + origin[1], size * scale, roll)))
    return cells
