"""The shipped network's embedding of a grey chip."""

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import Network
from facerun.features import Extractor
from facerun.vision.geometry import standardise

_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 3)
PLANE_LIMIT = 3.5


def input_planes(chip: Pixels) -> Floats:
    """Return (2, side, side): the chip standardised, and its detail over the local contrast, which shadows spare."""
    logs = cv2.LUT(chip, _LOG_LEVELS)
    detail = logs - cv2.blur(logs, (7, 7))
    planes = np.stack((standardise(chip), detail / (cv2.blur(np.abs(detail), (11, 11)) + 0.02)))
    return np.clip(planes, -PLANE_LIMIT, PLANE_LIMIT, out=planes)


def build(side: int, network: Network) -> Extractor:
    """Give one row, whose length from 0 to 1 is the network's confidence in it."""
    return lambda chip: network(input_planes(chip)[None])
