"""One row for each SIFT keypoint: OpenCV's descriptor, or the gradients of a patch as in Ren's SVD-LPP-SIFT."""

import math

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.features import Extractor

PATCH = 41


def build(side: int, descriptor: str, contrast: float, reach: float, most: int) -> Extractor:
    """Give unit rows for the `most` strongest keypoints: 128 values for "opencv", 3042 for "gradients".

    A gradient patch is `reach` times the keypoint's size across.
    """
    sift = cv2.SIFT.create(nfeatures=most, contrastThreshold=contrast)

    def opencv(chip: Pixels) -> Floats:
        rows = sift.detectAndCompute(chip, None)[1]
        return np.zeros((0, 128), np.float32) if rows is None else _unit(rows)

    def gradients(chip: Pixels) -> Floats:
        keypoints, image = sift.detect(chip, None), chip.astype(np.float32)
        patches = np.empty((len(keypoints), PATCH, PATCH), np.float32)
        for patch, keypoint in zip(patches, keypoints, strict=True):
            scale, angle, (x, y) = reach * keypoint.size / PATCH, math.radians(keypoint.angle), keypoint.pt
            cos, sin, half = scale * math.cos(angle), scale * math.sin(angle), PATCH // 2
            to_chip = np.array([[cos, -sin, x - half * (cos - sin)], [sin, cos, y - half * (sin + cos)]])
            cv2.warpAffine(
                image, to_chip, (PATCH, PATCH), patch, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
            )
        rows = np.empty((len(patches), 2, PATCH - 2, PATCH - 2), np.float32)
        np.subtract(patches[:, 1:-1, 2:], patches[:, 1:-1, :-2], out=rows[:, 0])
        np.subtract(patches[:, 2:, 1:-1], patches[:, :-2, 1:-1], out=rows[:, 1])
        return _unit(rows.reshape(len(rows), 2 * (PATCH - 2) ** 2))

    return {"opencv": opencv, "gradients": gradients}[descriptor]


def _unit(rows: Floats) -> Floats:
    rows /= np.sqrt(np.vecdot(rows, rows) + np.float32(1e-12))[:, None]
    return rows
