"""Light normalisation: uint8 grey chip in, uint8 grey chip out."""

from collections.abc import Callable

import cv2

from facerun.arrays import Pixels

LIGHTS: dict[str, Callable[[Pixels], Pixels]] = {"none": lambda chip: chip, "equalize": cv2.equalizeHist}
