"""The shipped network's embedding of a grey chip."""

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import Network
from facerun.features import Extractor
from facerun.vision.geometry import standardise

_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 3)
PLANE_LIMIT = 3.5
LIGHT_SIZE, LIGHT_LENGTH = 64, 0.01  # So short that it changes no cosine between two faces.


def input_planes(chip: Pixels) -> Floats:
    """Return (2, side, side): the chip standardised, and its detail over the local contrast, which shadows spare."""
    logs = cv2.LUT(chip, _LOG_LEVELS)
    detail = logs - cv2.blur(logs, (7, 7))
    planes = np.stack((standardise(chip), detail / (cv2.blur(np.abs(detail), (11, 11)) + 0.02)))
    return np.clip(planes, -PLANE_LIMIT, PLANE_LIMIT, out=planes)


def light_of(chip: Pixels) -> Floats:
    """Return the coarse shading of the face, which tells of the light and the pose more than of the person."""
    rows, columns = len(chip) // 16, len(chip) // 8
    logs = cv2.LUT(cv2.resize(chip[rows:-rows, columns:-columns], (8, 8), interpolation=cv2.INTER_AREA), _LOG_LEVELS)
    shading = logs.reshape(1, LIGHT_SIZE) - cv2.mean(logs)[0]
    return shading * (LIGHT_LENGTH / (cv2.norm(shading) + 1e-3))


def build(side: int, network: Network) -> Extractor:
    """Give one row: the network's values, whose length from 0 to 1 is its confidence in them, and then the light."""
    return lambda chip: np.concatenate((network(input_planes(chip)[None]), light_of(chip)), axis=1)
