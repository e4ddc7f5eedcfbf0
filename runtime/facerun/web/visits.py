"""The recent visits that the page shows. They live in memory only."""

import secrets
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from facerun.core.arrays import Floats, Pixels
from facerun.core.results import Event

MAX_VISITS = 50


@dataclass(slots=True, eq=False)
class Visit:
    id: str  # random, so that a page left open across a restart cannot act on someone else's visit
    track: int
    name: str | None
    arrived: str | float
    thumbnail: Pixels | None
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

    def record(self, event: Event, record: Mapping[str, Any], space: str) -> None:
        with self._lock:
            if event.kind == "arrived":
                visit = Visit(secrets.token_hex(8), event.track, event.name, record["time"], None, (), space)
                self._by_track[event.track] = visit
                if len(self._by_track) > MAX_VISITS:
                    del self._by_track[next(iter(self._by_track))]
            if not (known := self._by_track.get(event.track)):
                return
            known.samples, known.thumbnail = event.samples, event.picture
            if event.kind == "left":
                known.left = record["time"]
            elif event.kind == "identified":
                known.name = event.name

    def refresh(self, best_views: Mapping[int, tuple[tuple[Floats, ...], Pixels | None]]) -> None:
        """Keep open visits up to date, so that someone can be enrolled while they stand there."""
        for visit in self.newest_first():
            if visit.left is None and visit.track in best_views:
                visit.samples, visit.thumbnail = best_views[visit.track]

    def forget(self, names: Collection[str]) -> None:
        with self._lock:
            self._by_track = {track: visit for track, visit in self._by_track.items() if visit.name not in names}

    def newest_first(self) -> list[Visit]:
        with self._lock:
            return list(reversed(self._by_track.values()))
