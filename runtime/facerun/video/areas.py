"""The parts of a picture in which faces count."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from facerun.core.arrays import Pixels
from facerun.vision.geometry import RotatedBox

Area = tuple[float, float, float, float]  # x, y, width and height, as shares of the picture


@dataclass(frozen=True, slots=True)
class Areas:
    zones: tuple[Area, ...] = ()  # none for the whole picture
    ignored: tuple[Area, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.zones or self.ignored)

    def admits(self, shape: tuple[int, ...], face: RotatedBox) -> bool:
        """A face is where its centre is."""
        x, y = (min(max(share, 0), 1) for share in (face.x / shape[1], face.y / shape[0]))
        in_zone, is_ignored = (
            any(left <= x <= left + width and top <= y <= top + height for left, top, width, height in areas)
            for areas in (self.zones, self.ignored)
        )
        return (in_zone or not self.zones) and not is_ignored


@lru_cache(maxsize=32)
def watched_cells(areas: Areas, rows: int, columns: int) -> Pixels:
    """Return 1 for each cell of a grid that is watched at least in part, and 0 for the others."""
    cells = np.full((rows, columns), not areas.zones, np.uint8)
    for value, some, low, high in ((1, areas.zones, math.floor, math.ceil), (0, areas.ignored, math.ceil, math.floor)):
        for x, y, width, height in some:
            down = slice(low(round(y * rows, 6)), high(round((y + height) * rows, 6)))
            cells[down, low(round(x * columns, 6)) : high(round((x + width) * columns, 6))] = value
    return cells
