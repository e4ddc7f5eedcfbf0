"""One look at one face: its chip, and whether that is good enough to judge."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.vision.align import ChipGeometry, align, resize_to_chip
from facerun.vision.detect import Detection, Detector
from facerun.vision.geometry import to_grey

SMALLEST_FACE = 30  # pixels tall
MIN_SPREAD = 2.0  # grey levels
MIN_SHARPNESS = 0.165  # Below this, different people's blurs start to match.
MAX_TURN = 0.8
TIGHT_CROP = 1.06  # the face's height over the image's
_IN_TIGHT_CROP = np.array(((0.23, 0.26), (0.77, 0.26), (0.5, 0.55), (0.27, 0.77), (0.73, 0.77)))  # landmarks, as shares


@dataclass(frozen=True, slots=True, eq=False)
class View:
    chip: Pixels
    size: float  # the face's height in pixels
    turn: float  # see `turn_of`


def view_of(image: Pixels, face: Detection, geometry: ChipGeometry) -> View:
    chip = align(image, face.landmarks_xy, geometry)
    return View(chip, face.rbox.size, turn_of(face.landmarks_xy, face.rbox.roll))


def view_of_crop(image: Pixels, geometry: ChipGeometry, detector: Detector) -> View:
    """For an image that is exactly one face."""
    face = detector.fit_to_crop(image) if geometry.realign else None
    if face and face.rbox.size <= TIGHT_CROP * len(image):
        return View(align(image, face.landmarks_xy, geometry), len(image), 0.0)
    # Brows to mouth is framed like a chip already, and its maker placed it better than we can.
    if geometry.fit_in_chip:
        return View(align(image, (_IN_TIGHT_CROP * image.shape[1::-1]).astype("f"), geometry), len(image), 0.0)
    return View(resize_to_chip(image, geometry), len(image), 0.0)


def turn_of(landmarks_xy: Floats, roll: float) -> float:
    """Return the nose's offset from the midline in eye distances: 0 full face, 0.5 where it is under an eye."""
    cos, sin = math.cos(roll), math.sin(roll)
    left_eye, right_eye, nose, left_mouth, right_mouth = (x * cos + y * sin for x, y in landmarks_xy.tolist())
    return abs(nose - (left_eye + right_eye + left_mouth + right_mouth) / 4) / max(right_eye - left_eye, 1e-3)


def measure(chip: Pixels) -> tuple[float, float]:
    """Return the spread of grey levels, and the ratio of fine detail to coarse, in the middle of a chip."""
    margin = len(chip) // 8
    middle = cv2.resize(to_grey(chip)[margin:-margin, margin:-margin], (48, 48)).astype("float32")
    soft = cv2.GaussianBlur(middle, (3, 3), 0)
    softer = cv2.blur(soft, (3, 3))
    fine, coarse = cv2.norm(soft, softer), cv2.norm(softer, cv2.blur(softer, (9, 9)))
    return float(cv2.meanStdDev(softer)[1][0, 0]), fine / (coarse + 1e-3)


def grade(view: View, confidence: float | None = None) -> tuple[float, str | None]:
    """Return a view's quality from 0 to 1, and the reason if it can be given no name.

    A network that knows how much it sees gives its `confidence`, in shares of the least that will do. That takes
    the place of the limit on turn.
    """
    spread, sharpness = measure(view.chip)
    reasons = (
        (view.size < SMALLEST_FACE, f"the face is too small ({view.size:.0f} pixels; it needs {SMALLEST_FACE})"),
        (spread < MIN_SPREAD, "the face is too dark or blank"),
        (sharpness < MIN_SHARPNESS, "the face is too blurred"),
        (confidence is None and view.turn > MAX_TURN, "the face is turned too far"),
        (confidence is not None and confidence < 1, "the face is too covered, blurred, dark or turned to tell apart"),
    )
    if confidence is None:
        quality = min(1, view.size / 90) * min(1, spread / 20) * min(1, sharpness / 0.3) / (1 + 8 * view.turn**2)
    else:
        quality = min(1, confidence / 2) ** 2
    return quality, next((reason for applies, reason in reasons if applies), None)
