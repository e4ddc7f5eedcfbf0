"""The chip's grey values, as Eigenfaces and Fisherfaces use them."""

import numpy as np

from facerun.features import Extractor


def build(side: int) -> Extractor:
    """Give one row of side² values from 0 to 1."""
    return lambda chip: chip.reshape(1, side * side) / np.float32(255)
