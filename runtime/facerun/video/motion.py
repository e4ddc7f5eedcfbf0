"""Where the scene has changed, judged on a thumbnail."""

import cv2

from facerun.core.arrays import Pixels
from facerun.vision.detect import Region
from facerun.vision.geometry import RotatedBox, halve, to_grey

MIN_CELLS, CELLS_A_FACE = 40, 2  # along the longer side, and along the smallest face
MIN_LEVELS, MAX_LEVELS = 4, 14  # bounds on the difference that counts as a change


class Thumbnail:
    """Each cell averages 16 pixels of the frame, which quarters sensor noise and reads little of the frame."""

    def __init__(self, frame: Pixels, min_face: float) -> None:
        height, width = frame.shape[:2]
        self._cell = min(max(height, width) / MIN_CELLS, max(min_face / CELLS_A_FACE, 16))
        size = (2 * max(1, round(width / self._cell)), 2 * max(1, round(height / self._cell)))
        self._levels = halve(to_grey(cv2.resize(frame, size)))

    def differs_at(self, earlier: "Thumbnail", rbox: RotatedBox) -> bool:
        cells = self._cells(rbox)
        now = self._levels[cells]
        return not now.size or cv2.norm(now, earlier._levels[cells], cv2.NORM_INF) > MIN_LEVELS

    def changed_region(self, earlier: "Thumbnail", ignoring: list[RotatedBox]) -> Region | None:
        """Return the bounds of all that has changed outside some squares."""
        difference = cv2.absdiff(self._levels, earlier._levels)
        # The mean difference is mostly noise, so a noisy camera raises the threshold by itself.
        threshold = min(MIN_LEVELS + 3.5 * cv2.mean(difference)[0], MAX_LEVELS)
        for square in ignoring:
            difference[self._cells(square)] = 0
        x, y, width, height = cv2.boundingRect(cv2.threshold(difference, threshold, 1, cv2.THRESH_BINARY)[1])
        left, top, right, bottom = (round(edge * self._cell) for edge in (x, y, x + width, y + height))
        return (left, top, right, bottom) if width else None

    def _cells(self, square: RotatedBox) -> tuple[slice, slice]:
        x, y, half = square.x / self._cell, square.y / self._cell, square.size / 2 / self._cell
        rows = slice(max(0, int(y - half)), max(0, int(y + half) + 1))
        return rows, slice(max(0, int(x - half)), max(0, int(x + half) + 1))
