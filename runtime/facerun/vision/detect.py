"""The detector: a finder proposes places, and a refiner judges each and sets its landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass

from facerun.arrays import Floats, Pixels
from facerun.network import load_network, shipped
from facerun.results import Box
from facerun.vision.finder import propose, same_place
from facerun.vision.pose import WINDOW_SIDE, WINDOW_SPAN, Pose, cut, roll_of, standardise

HELD, SURE = -0.8, 1.4  # the refiner's logit to keep following a face, and to trust it on its own
# A new face needs the refiner's logit plus twice the finder's to reach this; the two are fooled by different things.
FOUND = 3.0
FAINT = -0.1  # of the finder
CLEAR, OFF_CENTRE = 4.0, 0.12  # One look will do with this logit, and within this share of the face's height.
CERTAIN = 7.5  # Clear faces score about 9, and drawings of faces up to 7.
SIDES_PER_FACE = 15  # The default smallest face is this part of the image's longer side.
SMALLEST_IMAGE = 12

Region = tuple[int, int, int, int]  # left, top, right, bottom in image pixels


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    pose: Pose  # centre, height and roll of the box
    width: float
    landmarks_xy: Floats  # (5, 2): eyes, nose tip, mouth corners; the viewer's left first
    logit: float  # the refiner's log odds that this is a face
    window: Floats  # what the refiner saw, standardised
    in_window: Pose  # `pose`, in pixels of that window

    def box(self, shape: tuple[int, ...], scale: float = 1.0) -> Box:
        """Return the box, kept inside an image of this shape and then scaled."""
        x, y, half_width, half_height = self.pose.x, self.pose.y, self.width / 2, self.pose.size / 2
        left, right = (round(scale * min(max(edge, 0), shape[1])) for edge in (x - half_width, x + half_width))
        top, bottom = (round(scale * min(max(edge, 0), shape[0])) for edge in (y - half_height, y + half_height))
        return left, top, right - left, bottom - top


def default_min_face(image: Pixels) -> float:
    return max(image.shape[:2]) / SIDES_PER_FACE


def _is_covered(pose: Pose, faces: list[Pose]) -> bool:
    return any(
        same_place(pose, face)
        or (pose.size < face.size and abs(complex(pose.x - face.x, pose.y - face.y)) < 0.4 * face.size)
        for face in faces
    )


def _is_on_a_chest(pose: Pose, faces: list[Pose]) -> bool:
    """Whether this is where a print on someone's shirt would be, and too large for the next row of a group."""
    above = (face for face in faces if 1 < (pose.y - face.y) / face.size < 3.5)
    return any(abs(pose.x - face.x) < face.size < pose.size / 1.5 for face in above)


class Detector:
    def __init__(self, threads: int = 1) -> None:
        self._finder = load_network(shipped("finder.onnx").read_bytes(), threads)
        # Too small a network to gain from a second thread.
        self._refiner = load_network(shipped("refiner.onnx").read_bytes())

    def detect(
        self, image: Pixels, min_face: float | None = None, *, region: Region | None = None, known: Sequence[Pose] = ()
    ) -> list[Detection]:
        """Return the faces in a uint8 grey or BGR image, or a region of it, largest first, less the `known` ones."""
        min_face = min_face or default_min_face(image)
        left, top, right, bottom = region or (0, 0, image.shape[1], image.shape[0])
        part = image[top:bottom, left:right]
        if min(part.shape[:2]) < max(SMALLEST_IMAGE, min_face / 2):
            return []
        faces, taken = [], list(known)
        # Largest first, because part of a face, such as a lens of its glasses, can pass for a small one.
        for logit, pose in sorted(propose(self._finder, part, min_face, (left, top)), key=lambda one: -one.pose.size):
            is_faint = logit < FAINT and pose.size > 1.4 * min_face  # Only the smallest faces score that low.
            if is_faint or pose.size < 0.7 * min_face or _is_covered(pose, taken):
                continue
            face = self.refine(image, pose)
            if face.logit + 2 * logit < FOUND - 3:
                continue
            face = self.settle(image, pose, face)
            is_face = face.logit + 2 * logit >= FOUND and face.logit > HELD and face.pose.size >= 0.85 * min_face
            if is_face and not _is_covered(face.pose, taken):
                faces.append(face)
                taken.append(face.pose)
        real = [face for face in faces if face.logit > CERTAIN or not _is_on_a_chest(face.pose, taken)]
        return sorted(real, key=lambda face: -face.pose.size)

    def settle(self, image: Pixels, near: Pose, face: Detection) -> Detection:
        """Look again if `face` was seen well off the centre of its window at `near`, where answers are rough."""
        pose = face.pose
        moved = abs(complex(pose.x - near.x, pose.y - near.y)) / near.size
        off = max(moved, abs(pose.size / near.size - 1), abs(pose.roll - near.roll) / 2)
        return self.refine(image, pose) if off > OFF_CENTRE or face.logit < CLEAR else face

    def refine(self, image: Pixels, near: Pose) -> Detection:
        """Look at one place. The logit tells whether a face is there at all."""
        window = standardise(cut(image, near.scaled(WINDOW_SPAN), WINDOW_SIDE))
        output = self._refiner(window[None, None])[0]
        points = near.place(output[1:].reshape(7, 2))  # The second pair is a size, not a point.
        logit, across, down, width, height = output[:5].tolist()
        x, y = points[0].tolist()
        pose = Pose(x, y, near.size * max(height, 0.5), roll_of(points[2:]))
        middle, unit = WINDOW_SIDE / 2, WINDOW_SIDE / WINDOW_SPAN
        in_window = Pose(
            middle + unit * across, middle + unit * down, unit * pose.size / near.size, pose.roll - near.roll
        )
        return Detection(pose, near.size * max(width, 0.3), points[2:], logit, window, in_window)

    def fit_to_crop(self, image: Pixels) -> Detection | None:
        """Return the landmarks of an image that is exactly one face, if they can be trusted."""
        height, width = image.shape[:2]
        if min(height, width) < SMALLEST_IMAGE:
            return None
        # A crop may be the whole head or only eyes to mouth.
        tries = [self.refine(image, Pose(width / 2, height / 2, share * height)) for share in (0.8, 1.1, 1.4)]
        face = self.refine(image, max(tries, key=lambda face: face.logit).pose)
        if face.logit < SURE:
            return next(iter(self.detect(image, height / 3)), None)
        return self.refine(image, face.pose)
