"""Names as pictures, in whatever script the system has a font for."""

import shutil
import subprocess
from functools import lru_cache

import cv2
import numpy as np

from facerun.core.arrays import Pixels

_FONT = cv2.FONT_HERSHEY_SIMPLEX


@lru_cache(256)
def lettering(text: str, scale: float, pen: int) -> Pixels:
    """Return the ink, from 0 to 255, with a margin around it."""
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, pen)
    if text.isascii() or not shutil.which("fc-match"):
        ink = np.zeros((height + descent + 4 * pen, width + 6 * pen), np.uint8)
        return cv2.putText(ink, text, (3 * pen, height + 2 * pen), _FONT, scale, (255,), pen, cv2.LINE_AA)
    from PIL import ImageFont  # Video does not need Pillow otherwise.

    pattern = "sans:charset=" + " ".join(f"{ord(letter):x}" for letter in text)
    path = subprocess.run(["fc-match", "--format=%{file}", pattern], capture_output=True, text=True).stdout
    mask = (ImageFont.truetype(path, 32 * scale) if path else ImageFont.load_default(32 * scale)).getmask(text, "L")
    return np.pad(np.array(mask, np.uint8).reshape(mask.size[::-1]), 3 * pen)
