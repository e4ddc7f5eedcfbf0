"""Cutting a chip: the face, turned and scaled so that its landmarks meet a template."""

import cmath
from dataclasses import dataclass

import cv2

from facerun.arrays import Floats, Pixels
from facerun.vision.pose import Pose, cut, to_grey

# Eyes, nose tip and mouth corners of the average face, in face heights from the centre of its box.
MEAN_LANDMARKS = ((-0.171, -0.112), (0.171, -0.112), (0.0, 0.085), (-0.147, 0.234), (0.147, 0.234))


@dataclass(frozen=True, slots=True)
class ChipGeometry:
    side: int  # pixels
    template_xy: tuple[tuple[float, float], ...]  # five landmarks, in chip heights from the chip's centre
    aspect: float = 1.0  # width over height of the region that is stretched to the square chip
    colour: bool = False
    realign: bool = False  # whether an image that is already one face is aligned again
    nose_weight: float = 1.0  # The nose stands out of the face's plane, so it swings with the pose.

    @classmethod
    def around_face(cls, side: int, span: float = 0.9, drop: float = 0.03) -> "ChipGeometry":
        """A grey chip `span` face heights across, centred `drop` face heights below the box's centre."""
        return cls(side, tuple((round(x / span, 4), round((y - drop) / span, 4)) for x, y in MEAN_LANDMARKS))


def align(image: Pixels, landmarks_xy: Floats, geometry: ChipGeometry) -> Pixels:
    """Return the uint8 chip, (side, side) or (side, side, 3) BGR, under the least-squares similarity."""
    # As complex numbers, a similarity is found = gain * template + centre.
    weights = (1, 1, geometry.nose_weight, 1, 1)
    points = [(w, complex(*t), complex(*f)) for w, t, f in zip(weights, geometry.template_xy, landmarks_xy.tolist(), strict=True)]
    template_mean = sum(w * t for w, t, _ in points) / sum(weights)
    found_mean = sum(w * f for w, _, f in points) / sum(weights)
    gain = sum(w * f * (t - template_mean).conjugate() for w, t, f in points) / sum(
        w * abs(t - template_mean) ** 2 for w, t, _ in points
    )
    centre = found_mean - gain * template_mean
    square = Pose(centre.real, centre.imag, abs(gain), cmath.phase(gain))
    if geometry.aspect == 1:
        return cut(image, square, geometry.side, grey=not geometry.colour)
    height = 2 * geometry.side
    width = round(height * geometry.aspect)
    side = max(width, height)
    whole = cut(image, square.scaled(side / height), side, grey=not geometry.colour)
    top, left = (side - height) // 2, (side - width) // 2
    return resize_to_chip(whole[top : top + height, left : left + width], geometry)


def resize_to_chip(image: Pixels, geometry: ChipGeometry) -> Pixels:
    """Return an image that is exactly one face as a chip, stretched but not moved."""
    if not geometry.colour:
        image = to_grey(image)
    elif image.ndim == 2:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    # Bilinear, as in the papers, for as long as it does not alias.
    method = cv2.INTER_AREA if max(image.shape[:2]) > 2 * geometry.side else cv2.INTER_LINEAR
    return cv2.resize(image, (geometry.side, geometry.side), interpolation=method)
