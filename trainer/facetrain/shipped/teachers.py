"""The two published networks that label the training data. Neither ships, nor starts a student's weights."""

from pathlib import Path

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.pretrained.networks import ARCFACE
from facerun.vision.align import align

MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
_CANVAS, _FACE = 128, 66  # pixels: a portrait is shown to YuNet with its face about this tall


class Labeller:
    """YuNet-n. A row of its labels is left, top, width, height, five landmarks and a score."""

    def __init__(self, teachers: Path, min_score: float = 0.45) -> None:
        self._network = cv2.FaceDetectorYN.create(str(teachers / "yunet_n.onnx"), "", (_CANVAS, _CANVAS), min_score)

    def scene(self, image: Pixels) -> Floats:
        """Return (faces, 15)."""
        self._network.setInputSize(image.shape[1::-1])
        rows = self._network.detect(image)[1]
        return np.zeros((0, 15), np.float32) if rows is None else np.asarray(rows, np.float32)

    def portrait(self, image: Pixels, framing: float) -> Floats:
        """Return the face at the centre, (1, 15) or (0, 15): the mean of two looks, one of them in a mirror."""
        scale = min(_FACE * framing, _CANVAS) / max(image.shape[:2])
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        top, left = ((_CANVAS - side) // 2 for side in small.shape[:2])
        canvas = np.zeros((_CANVAS, _CANVAS, 3), np.uint8)
        canvas[top : top + small.shape[0], left : left + small.shape[1]] = small
        looks = []
        for mirrored in (False, True):
            rows = self.scene(cv2.flip(canvas, 1) if mirrored else canvas)
            off_centre = np.linalg.norm(rows[:, :2] + rows[:, 2:4] / 2 - _CANVAS / 2, axis=1) / rows[:, 3]
            if not len(rows) or off_centre.min() > 0.4:
                return rows[:0]
            looks.append(rows[off_centre.argmin()])
        seen, mirror = looks
        mirror[0] = _CANVAS - mirror[0] - mirror[2]
        mirror[4:14] = ((_CANVAS, 0) + (-1, 1) * mirror[4:14].reshape(5, 2)[MIRRORED_LANDMARKS]).ravel()
        row = (seen + mirror) / 2
        row[:14] = (row[:14] - (left, top, 0, 0, *(left, top) * 5)) / scale
        return row[None]


class EmbeddingTeacher:
    """MobileFaceNet. OpenCV fuses its PReLUs, and so runs it in two thirds of onnxruntime's time."""

    def __init__(self, teachers: Path) -> None:
        self._network = cv2.dnn.readNetFromONNX(str(teachers / "mobilefacenet.onnx"))

    def __call__(self, image: Pixels, landmarks_xy: Floats) -> Floats:
        """Return (512,), not normalised: its length grows with the quality of the face."""
        chip = align(image, landmarks_xy, ARCFACE)
        self._network.setInput(cv2.dnn.blobFromImage(chip, 1 / 127.5, mean=(127.5,) * 3, swapRB=True))
        return self._network.forward()[0].copy()
