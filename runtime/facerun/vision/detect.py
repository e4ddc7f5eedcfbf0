"""The detector: a finder proposes places, and a refiner judges each and sets its landmarks."""

import math
from dataclasses import dataclass

from facerun.arrays import Floats, Pixels
from facerun.network import load_network, shipped
from facerun.results import Box
from facerun.vision.finder import propose, same_place
from facerun.vision.pose import WINDOW_SIDE, WINDOW_SPAN, Pose, cut, roll_of, standardise

FOUND, HELD = 0.8, 0.3  # confidence to report a face, and to keep looking at one
SIDES_PER_FACE = 15  # The default smallest face is this part of the image's longer side.
SMALLEST_IMAGE = 12


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    pose: Pose  # centre, height and roll of the box
    width: float
    landmarks_xy: Floats  # (5, 2): eyes, nose tip, mouth corners; the viewer's left first
    confidence: float  # 0 to 1

    def box(self, shape: tuple[int, ...], scale: float = 1.0) -> Box:
        """Return the box, kept inside an image of this shape and then scaled."""
        x, y, half_width, half_height = self.pose.x, self.pose.y, self.width / 2, self.pose.size / 2
        left, right = (round(scale * min(max(edge, 0), shape[1])) for edge in (x - half_width, x + half_width))
        top, bottom = (round(scale * min(max(edge, 0), shape[0])) for edge in (y - half_height, y + half_height))
        return left, top, right - left, bottom - top


def default_min_face(image: Pixels) -> float:
    return max(image.shape[:2]) / SIDES_PER_FACE


class Detector:
    def __init__(self, threads: int = 1) -> None:
        self._finder = load_network(shipped("finder.onnx").read_bytes(), threads)
        # Too small a network to gain from a second thread.
        self._refiner = load_network(shipped("refiner.onnx").read_bytes())

    def detect(self, image: Pixels, min_face: float | None = None) -> list[Detection]:
        """Return the faces in a uint8 grey or BGR image, largest first."""
        min_face = min_face or default_min_face(image)
        return self.confirm(image, self.propose(image, min_face), min_face)

    def propose(self, image: Pixels, min_face: float) -> list[Pose]:
        if min(image.shape[:2]) < max(SMALLEST_IMAGE, min_face / 2):
            return []
        return propose(self._finder, image, min_face)

    def confirm(self, image: Pixels, poses: list[Pose], min_face: float) -> list[Detection]:
        """Return the faces among proposed places, largest first."""
        faces: list[Detection] = []
        for pose in poses:
            if pose.size < 0.7 * min_face or any(same_place(pose, face.pose) for face in faces):
                continue
            face = self.refine(image, pose)
            if face.confidence < HELD:
                continue
            face = self.refine(image, face.pose)  # Centred now, so the landmarks come out steadier.
            is_new = not any(same_place(face.pose, other.pose) for other in faces)
            if is_new and face.confidence >= FOUND and face.pose.size >= 0.85 * min_face:
                faces.append(face)
        return sorted(faces, key=lambda face: -face.pose.size)

    def refine(self, image: Pixels, near: Pose) -> Detection:
        """Look at one place. The confidence tells whether a face is there at all."""
        window = standardise(cut(image, near.scaled(WINDOW_SPAN), WINDOW_SIDE))
        output = self._refiner(window[None, None])[0]
        points = near.place(output[1:].reshape(7, 2))  # The second pair is a size, not a point.
        logit, _, _, width, height = output[:5].tolist()
        x, y = points[0].tolist()
        pose = Pose(x, y, near.size * max(height, 0.5), roll_of(points[2:]))
        return Detection(pose, near.size * max(width, 0.3), points[2:], (1 + math.tanh(logit / 2)) / 2)

    def fit_to_crop(self, image: Pixels) -> Detection | None:
        """Return the landmarks of an image that is exactly one face, if they can be trusted."""
        height, width = image.shape[:2]
        if min(height, width) < SMALLEST_IMAGE:
            return None
        # A crop may be the whole head or only eyes to mouth.
        tries = [self.refine(image, Pose(width / 2, height / 2, share * height)) for share in (0.8, 1.1)]
        face = self.refine(image, max(tries, key=lambda face: face.confidence).pose)
        if face.confidence < FOUND:
            return next(iter(self.detect(image, height / 3)), None)
        return self.refine(image, face.pose)
