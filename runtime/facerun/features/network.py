"""A neural network's embedding as one more feature."""

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import Network
from facerun.features import Extractor


def build(
    side: int,
    network: Network,
    mean_rgb: list[float],
    divisor: float | list[float],
    channels_last: bool,
    bgr: bool = False,
) -> Extractor:
    """Give one row of unit length, from a BGR chip. With `bgr` the network takes blue first."""
    mean, gain = np.array(mean_rgb, np.float32), 1 / np.array(divisor, np.float32)

    def extract(chip: Pixels) -> Floats:
        image = ((cv2.cvtColor(chip, cv2.COLOR_BGR2RGB) - mean) * gain)[..., :: -1 if bgr else 1]
        embedding = network(np.ascontiguousarray(image if channels_last else image.transpose(2, 0, 1))[None])
        return embedding.reshape(1, -1) / (np.linalg.norm(embedding) + np.float32(1e-12))

    return extract
