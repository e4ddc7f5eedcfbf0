"""The orthonormal two-dimensional DCT-II of the whole chip."""

import cv2
import numpy as np

from facerun.features import Extractor


def build(side: int) -> Extractor:
    """Give one row of side² coefficients, vertical frequency first, of grey values from 0 to 1."""
    return lambda chip: cv2.dct(chip / np.float32(255)).reshape(1, side * side)
