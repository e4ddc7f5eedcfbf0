"""The small picture that is kept of a face, from which any pipeline can align it again."""

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from facerun.sources.frames import shrink_to_fit
from facerun.vision.align import ChipGeometry
from facerun.vision.detect import Detector
from facerun.vision.geometry import RotatedBox, cut
from facerun.vision.view import View, view_of, view_of_crop

SIDE, SPAN = 192, 1.7  # pixels at most, and the face heights that they cover
QUALITY = 93


def crop_of(image: Pixels, face: RotatedBox | None) -> Pixels:
    """Return a face upright in the middle of a square, never enlarged. Without `face`, the image is exactly one."""
    if face is None:
        return shrink_to_fit(image, (SIDE, SIDE))
    return cut(image, face.scaled(SPAN), min(SIDE, round(SPAN * face.size)), grey=image.ndim == 2)


def to_jpeg(pixels: Pixels, quality: int = QUALITY) -> bytes:
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def from_jpeg(jpeg: bytes | None) -> Pixels | None:
    """Return None for a crop that is missing or damaged."""
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_ANYCOLOR) if jpeg else None


def view_in(crop: Pixels, geometry: ChipGeometry, detector: Detector, *, cropped: bool = False) -> View:
    """The face's place is known, so it needs no search, and a neighbour in the margin cannot be taken for it."""
    if cropped:
        return view_of_crop(crop, geometry, detector)
    middle = len(crop) / 2
    return view_of(crop, detector.refine(crop, RotatedBox(middle, middle, len(crop) / SPAN)), geometry)
