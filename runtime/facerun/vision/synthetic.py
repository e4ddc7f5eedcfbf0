"""Synthetic faces: the mean of thousands, and smooth variations on it."""

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import shipped
from facerun.vision.align import ChipGeometry

FILE = "synthetic_faces.npz"
GEOMETRY = ChipGeometry.around_face(64, span=1.25, drop=0.0)


def synthetic_faces(count: int, side: int, variation: float = 1.0) -> tuple[list[Pixels], Floats]:
    """Return BGR faces of (side, side, 3), the same at every call, and the landmarks that they share."""
    with np.load(shipped(FILE)) as arrays:
        mean, axes = arrays["mean"].astype(np.float32), arrays["axes"].astype(np.float32)
    weights = variation * np.random.default_rng(0).standard_normal((count, len(axes)), np.float32)
    faces = np.clip(mean + np.tensordot(weights, axes, 1), 0, 255).astype(np.uint8)
    landmarks = ((np.array(GEOMETRY.template_xy) + 0.5) * side).astype(np.float32)
    return [cv2.resize(face, (side, side), interpolation=cv2.INTER_CUBIC) for face in faces], landmarks
