"""Cutting a chip: the face, turned and scaled so that its landmarks meet a template."""

import cmath
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.vision.geometry import RotatedBox, cut, region_under, to_bgr, to_grey

# Eyes, nose tip and mouth corners of the average face, in face heights from the centre of its box.
MEAN_LANDMARKS = ((-0.171, -0.112), (0.171, -0.112), (0.0, 0.085), (-0.147, 0.234), (0.147, 0.234))


@dataclass(frozen=True, slots=True)
class ChipGeometry:
    side: int  # pixels
    template_xy: tuple[tuple[float, float], ...]  # five landmarks, in chip heights from the chip's centre
    aspect: float = 1.0  # width over height of the region that is stretched to the square chip
    colour: bool = False
    realign: bool = False  # whether an image that is already one face is aligned again
    frontal: bool = False  # whether the head's turn and nod are undone too; see `_frontal_weights`
    fit_in_chip: bool = False  # whether the fit's error is measured in the chip, which keeps a turned head's scale

    @classmethod
    def around_face(cls, side: int, span: float = 0.9, drop: float = 0.03) -> "ChipGeometry":
        """A grey chip `span` face heights across, centred `drop` face heights below the box's centre."""
        return cls(side, tuple((round(x / span, 4), round((y - drop) / span, 4)) for x, y in MEAN_LANDMARKS))


def align(image: Pixels, landmarks_xy: Floats, geometry: ChipGeometry) -> Pixels:
    """Return the uint8 chip, (side, side) or (side, side, 3) BGR."""
    square = chip_square(landmarks_xy, geometry)
    if geometry.frontal:
        region, left, top, factor = region_under(
            image, square.scaled(1.25), round(1.25 * geometry.side), grey=not geometry.colour
        )
        in_region = (landmarks_xy - np.array((left, top), np.float32)) / factor - 0.5
        xs, ys = (in_region.T.astype(np.float32) @ _frontal_weights(geometry)).reshape(2, geometry.side, geometry.side)
        return cv2.remap(region, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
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
    image = to_bgr(image) if geometry.colour else to_grey(image)
    # Bilinear, as in the papers, for as long as it does not alias.
    method = cv2.INTER_AREA if max(image.shape[:2]) > 2 * geometry.side else cv2.INTER_LINEAR
    return cv2.resize(image, (geometry.side, geometry.side), interpolation=method)


def chip_square(landmarks_xy: Floats, geometry: ChipGeometry) -> RotatedBox:
    """Return where the chip lies in the image. As complex numbers, a similarity is found = gain * template + centre."""
    template = [complex(*point) for point in geometry.template_xy]
    found = [complex(*point) for point in landmarks_xy.tolist()]
    middle = sum(template) / 5
    gain = sum(f * (t - middle).conjugate() for t, f in zip(template, found, strict=True))
    mean = sum(found) / 5
    if geometry.fit_in_chip:
        gain *= sum(abs(f - mean) ** 2 for f in found) / max(abs(gain) ** 2, 1e-9)
    else:
        gain /= sum(abs(t - middle) ** 2 for t in template)
    centre = mean - gain * middle
    return RotatedBox(centre.real, centre.imag, abs(gain), cmath.phase(gain))


@cache
def _frontal_weights(geometry: ChipGeometry) -> Floats:
    """Return (5, side * side): the place of each chip pixel in the image, as a blend of the five landmarks.

    The face is taken as a rounded mask with a nose, seen by an affine camera. Fitting that camera is linear
    in the landmarks, and so is projecting the mask through it.
    """
    template = np.array(geometry.template_xy)
    eye_distance = template[1, 0] - template[0, 0]

    def on_mask(x: Floats, y: Floats) -> Floats:
        across, down = (x - template[2, 0]) / eye_distance, (y - template[2, 1]) / eye_distance
        nose = np.exp(-((across / 0.26) ** 2 + (down / np.where(down < 0, 0.38, 0.2)) ** 2) / 2)
        cheeks = np.sqrt(np.maximum(1 - (across / 1.23) ** 2, 0.05))
        return np.stack((x, y, 0.55 * nose + 1.35 * cheeks, np.ones_like(x)), axis=-1)

    steps = (np.arange(geometry.side) + 0.5) / geometry.side - 0.5
    grid = on_mask(*np.meshgrid(steps * geometry.aspect, steps)).reshape(-1, 4)
    return np.ascontiguousarray((grid @ np.linalg.pinv(on_mask(*template.T))).T, np.float32)
