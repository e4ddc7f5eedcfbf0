"""The detector: a finder proposes places, and a refiner judges each and sets its landmarks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import load_network, shipped
from facerun.core.results import Box
from facerun.vision.finder import propose, same_place
from facerun.vision.geometry import WINDOW_SIDE, WINDOW_SPAN, RotatedBox, cut, roll_of, standardise

HELD, SURE = -0.8, 1.4  # the refiner's logit to keep following a face, and to trust it on its own
# A new face needs the refiner's logit plus the finder's to reach this; the two are fooled by different things.
FOUND, PROMISING = 2.2, 4.0  # A place that falls short by less than the second gets another look.
FAINT = -0.3  # of the finder
CLEAR, OFF_CENTRE = 4.0, 0.12  # One look will do with this logit, and within this share of the face's height.
CERTAIN = 7.5  # Clear faces score about 9, and drawings of faces up to 7.
DISTANT_FACE = 40  # pixels
SMALLEST_IMAGE = 12

Region = tuple[int, int, int, int]  # left, top, right, bottom in image pixels


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    rbox: RotatedBox  # centre, height and roll of the box
    width: float
    landmarks_xy: Floats  # (5, 2): eyes, nose tip, mouth corners; the viewer's left first
    logit: float  # the refiner's log odds that this is a face
    window: Floats  # what the refiner saw, standardised
    in_window: RotatedBox  # `rbox`, in pixels of that window
    score: float = 0.0  # of a search, to compare with FOUND

    def box(self, shape: tuple[int, ...], scale: float = 1.0) -> Box:
        """Return the box, kept inside an image of this shape and then scaled."""
        x, y, half_width, half_height = self.rbox.x, self.rbox.y, self.width / 2, self.rbox.size / 2
        left, right = round(scale * max(x - half_width, 0)), round(scale * min(x + half_width, shape[1]))
        top, bottom = round(scale * max(y - half_height, 0)), round(scale * min(y + half_height, shape[0]))
        return left, top, max(right - left, 0), max(bottom - top, 0)


def default_min_face(image: Pixels) -> float:
    """Return 40 pixels, but at most a fifteenth of the longer side and at least a fiftieth."""
    side = max(image.shape[:2])
    return min(side / 15, max(DISTANT_FACE, side / 50))


def _is_covered(rbox: RotatedBox, faces: list[RotatedBox]) -> bool:
    return any(
        same_place(rbox, face)
        or (rbox.size < face.size and abs(complex(rbox.x - face.x, rbox.y - face.y)) < 0.4 * face.size)
        for face in faces
    )


def _is_on_a_chest(rbox: RotatedBox, faces: list[RotatedBox]) -> bool:
    """Whether this is where a print on someone's shirt would be, and too large for the next row of a group."""
    above = (face for face in faces if 1 < (rbox.y - face.y) / face.size < 3.5)
    return any(abs(rbox.x - face.x) < face.size < rbox.size / 1.5 for face in above)


class Detector:
    def __init__(self, threads: int = 1, min_score: float = FOUND) -> None:
        self._min_score = min_score
        self._finder = load_network(shipped("finder.onnx").read_bytes(), threads)
        # Too small a network to gain from a second thread.
        self._refiner = load_network(shipped("refiner.onnx").read_bytes())

    def detect(
        self,
        image: Pixels,
        min_face: float | None = None,
        *,
        region: Region | None = None,
        known: Sequence[RotatedBox] = (),
        wanted: Callable[[RotatedBox], bool] | None = None,
    ) -> list[Detection]:
        """Return the faces in a uint8 grey or BGR image, or a region of it, largest first, less the `known` ones."""
        min_face = min_face or default_min_face(image)
        left, top, right, bottom = region or (0, 0, image.shape[1], image.shape[0])
        part = image[top:bottom, left:right]
        if min(part.shape[:2]) < max(SMALLEST_IMAGE, min_face / 2):
            return []
        faces, taken = [], list(known)
        # Largest first, because part of a face, such as a lens of its glasses, can pass for a small one.
        for logit, rbox in sorted(propose(self._finder, part, min_face, (left, top)), key=lambda one: -one.rbox.size):
            is_faint = logit < FAINT and rbox.size > 1.4 * min_face  # Only the smallest faces score that low.
            if is_faint or rbox.size < 0.7 * min_face or _is_covered(rbox, taken) or (wanted and not wanted(rbox)):
                continue
            face = self.refine(image, rbox)
            if face.logit + logit < self._min_score - PROMISING:
                continue
            face = self.settle(image, rbox, face)
            face = replace(face, score=face.logit + logit)
            is_face = face.score >= self._min_score and face.logit > HELD and face.rbox.size >= 0.85 * min_face
            if is_face and not _is_covered(face.rbox, taken) and (not wanted or wanted(face.rbox)):
                faces.append(face)
                taken.append(face.rbox)
        real = [face for face in faces if face.logit > CERTAIN or not _is_on_a_chest(face.rbox, taken)]
        return sorted(real, key=lambda face: -face.rbox.size)

    def settle(self, image: Pixels, near: RotatedBox, face: Detection) -> Detection:
        """Look again if `face` was seen well off the centre of its window at `near`, where answers are rough."""
        rbox = face.rbox
        moved = abs(complex(rbox.x - near.x, rbox.y - near.y)) / near.size
        off = max(moved, abs(rbox.size / near.size - 1), abs(rbox.roll - near.roll) / 2)
        return self.refine(image, rbox) if off > OFF_CENTRE or face.logit < CLEAR else face

    def refine(self, image: Pixels, near: RotatedBox) -> Detection:
        """Look at one place. The logit tells whether a face is there at all."""
        window = standardise(cut(image, near.scaled(WINDOW_SPAN), WINDOW_SIDE))
        output = self._refiner(window[None, None])[0]
        points = near.place(output[1:].reshape(7, 2))  # The second pair is a size, not a point.
        logit, across, down, width, height = output[:5].tolist()
        x, y = points[0].tolist()
        rbox = RotatedBox(x, y, near.size * max(height, 0.5), roll_of(points[2:]))
        middle, unit = WINDOW_SIDE / 2, WINDOW_SIDE / WINDOW_SPAN
        in_window = RotatedBox(
            middle + unit * across, middle + unit * down, unit * rbox.size / near.size, rbox.roll - near.roll
        )
        return Detection(rbox, near.size * max(width, 0.3), points[2:], logit, window, in_window)

    def fit_to_crop(self, image: Pixels) -> Detection | None:
        """Return the landmarks of an image that is exactly one face, if they can be trusted."""
        height, width = image.shape[:2]
        if min(height, width) < SMALLEST_IMAGE:
            return None
        # A crop may be the whole head or only eyes to mouth.
        tries = [self.refine(image, RotatedBox(width / 2, height / 2, share * height)) for share in (0.8, 1.1, 1.4)]
        face = self.refine(image, max(tries, key=lambda face: face.logit).rbox)
        if face.logit < SURE:
            return next(iter(self.detect(image, height / 3)), None)
        return self.refine(image, face.rbox)
