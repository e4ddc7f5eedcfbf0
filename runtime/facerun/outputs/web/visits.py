"""The recent visits that the page shows. They live in memory only."""

import secrets
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import cv2

from facerun.arrays import Floats, Pixels
from facerun.results import Box, Event
from facerun.sources.frames import Frame

MOST_VISITS = 50
_THUMBNAIL_SIDE = 112


@dataclass(slots=True, eq=False)
class Visit:
    id: str  # random, so that a page left open across a restart cannot act on someone else's visit
    track: int
    name: str | None
    arrived: str | float
    thumbnail: Pixels
    samples: tuple[Floats, ...]
    space: str  # of the samples
    left: str | float | None = None
    corrected: bool = False

    def to_json(self) -> dict[str, Any]:
        keys = ("id", "track", "name", "arrived", "left", "corrected")
        return {key: getattr(self, key) for key in keys} | {"enrollable": bool(self.samples)}


class Visits:
    """The loop's thread writes, and the server's reads and corrects."""

    def __init__(self) -> None:
        self._by_track: dict[int, Visit] = {}
        self._lock = threading.Lock()

    def record(self, event: Event, record: Mapping[str, Any], frame: Frame, space: str) -> None:
        with self._lock:
            if event.kind == "arrived":
                thumbnail = _thumbnail(frame.bgr(), event.box)
                visit = Visit(secrets.token_hex(8), event.track, event.name, record["time"], thumbnail, (), space)
                self._by_track[event.track] = visit
                if len(self._by_track) > MOST_VISITS:
                    del self._by_track[next(iter(self._by_track))]
            if not (known := self._by_track.get(event.track)):
                return
            known.samples = event.samples or known.samples
            if event.kind == "left":
                known.left = record["time"]
            elif event.kind == "identified":
                known.name, known.thumbnail = event.name, _thumbnail(frame.bgr(), event.box)

    def refresh_samples(self, samples_of: Callable[[int], tuple[Floats, ...]]) -> None:
        """Keep open visits up to date, so that someone can be enrolled while they stand there."""
        for visit in self.newest_first():
            if visit.left is None:
                visit.samples = samples_of(visit.track) or visit.samples

    def forget(self, names: Collection[str]) -> None:
        with self._lock:
            self._by_track = {track: visit for track, visit in self._by_track.items() if visit.name not in names}

    def newest_first(self) -> list[Visit]:
        with self._lock:
            return list(reversed(self._by_track.values()))


def _thumbnail(pixels: Pixels, box: Box) -> Pixels:
    x, y, width, height = box
    side = max(1, min(round(1.3 * max(width, height)), *pixels.shape[:2]))
    left = min(max(0, x + (width - side) // 2), pixels.shape[1] - side)
    top = min(max(0, y + (height - side) // 2), pixels.shape[0] - side)
    square = pixels[top : top + side, left : left + side]
    return cv2.resize(square, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
