"""Where the scene has changed, judged on a thumbnail."""

import cv2
import numpy as np

from facerun.core.arrays import Pixels
from facerun.video.areas import Areas, watched_cells
from facerun.vision.detect import Region
from facerun.vision.geometry import RotatedBox, halve, to_grey

MIN_CELLS, CELLS_A_FACE = 40, 2  # along the longer side, and along the smallest face
MIN_LEVELS, MAX_LEVELS = 4, 14  # bounds on the difference that counts as a change


class Thumbnail:
    """Each cell averages 16 pixels of the frame, which quarters sensor noise and reads little of the frame."""

    def __init__(self, frame: Pixels, min_face: float, areas: Areas) -> None:
        height, width = frame.shape[:2]
        self._cell = min(max(height, width) / MIN_CELLS, max(min_face / CELLS_A_FACE, 16))
        size = (2 * max(1, round(width / self._cell)), 2 * max(1, round(height / self._cell)))
        self._levels = halve(to_grey(cv2.resize(frame, size)))
        self._watched = watched_cells(areas, *self._levels.shape) if areas else None

    def differs_at(self, earlier: "Thumbnail", rbox: RotatedBox) -> bool:
        cells = self._cells(rbox)
        now = self._levels[cells]
        return not now.size or cv2.norm(now, earlier._levels[cells], cv2.NORM_INF) > MIN_LEVELS

    def has_changed_around(self, earlier: "Thumbnail", rbox: RotatedBox) -> bool:
        cells = self._cells(rbox.scaled(2))
        return (
            bool(self._levels[cells].size)
            and cv2.norm(self._levels[cells], earlier._levels[cells], cv2.NORM_INF) > MAX_LEVELS
        )

    def is_relit(self, earlier: "Thumbnail", rbox: RotatedBox) -> bool:
        """Whether the earlier picture was dark, or showed the same thing at this place in another light."""
        cells = self._cells(rbox.scaled(1.3))
        now, before = self._levels[cells], earlier._levels[cells]
        if (
            cv2.mean(before)[0] < 0.4 * cv2.mean(now)[0]
            and cv2.mean(earlier._levels)[0] < 0.7 * cv2.mean(self._levels)[0]
        ):
            return True
        return cv2.meanStdDev(before)[1][0, 0] > 1 and cv2.matchTemplate(now, before, cv2.TM_CCOEFF_NORMED)[0, 0] > 0.8

    def watched_region(self) -> Region | None:
        return self._bounds(np.ones_like(self._levels) if self._watched is None else self._watched)

    def changed_region(self, earlier: "Thumbnail", ignoring: list[RotatedBox]) -> Region | None:
        """Return the bounds of all that has changed outside some squares."""
        difference = cv2.absdiff(self._levels, earlier._levels)
        if self._watched is not None:
            difference *= self._watched
        # The mean difference is mostly noise, so a noisy camera raises the threshold by itself.
        threshold = min(MIN_LEVELS + 3.5 * cv2.mean(difference, self._watched)[0], MAX_LEVELS)
        for square in ignoring:
            difference[self._cells(square)] = 0
        return self._bounds(cv2.threshold(difference, threshold, 1, cv2.THRESH_BINARY)[1])

    def _bounds(self, cells: Pixels) -> Region | None:
        x, y, width, height = cv2.boundingRect(cells)
        left, top, right, bottom = (round(edge * self._cell) for edge in (x, y, x + width, y + height))
        return (left, top, right, bottom) if width else None

    def _cells(self, square: RotatedBox) -> tuple[slice, slice]:
        x, y, half = square.x / self._cell, square.y / self._cell, square.size / 2 / self._cell
        rows = slice(max(0, int(y - half)), max(0, int(y + half) + 1))
        return rows, slice(max(0, int(x - half)), max(0, int(x + half) + 1))
