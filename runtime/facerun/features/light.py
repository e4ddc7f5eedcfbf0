"""Light normalisation: uint8 grey chip in, uint8 grey chip out."""

from collections.abc import Callable

import cv2
import numpy as np

from facerun.core.arrays import Pixels

_GAMMA = (np.arange(256, dtype=np.float32) + 1) ** 0.2
_CLIP = 3.0  # in units of the typical contrast


def difference_of_gaussians(chip: Pixels, inner: float = 0.7) -> Pixels:
    """Gamma, a band pass and soft contrast clipping, after Tan and Triggs (2010), with mid-grey as zero.

    The widths are theirs at 64 pixels and follow the chip's side.
    """
    unit = chip.shape[0] / 64
    compressed = cv2.LUT(chip, _GAMMA)
    band = cv2.GaussianBlur(compressed, (0, 0), inner * unit) - cv2.GaussianBlur(compressed, (0, 0), 2 * unit)
    # The mean root is little moved by highlights; the floor keeps a blank chip's rounding noise grey.
    typical = max(cv2.mean(np.sqrt(np.abs(band)))[0] ** 2, 1e-3)
    return cv2.convertScaleAbs(np.tanh(band / (_CLIP * typical)), alpha=127, beta=128)


LIGHTS: dict[str, Callable[[Pixels], Pixels]] = {
    "none": lambda chip: chip,
    "equalize": cv2.equalizeHist,
    "dog": difference_of_gaussians,
}
