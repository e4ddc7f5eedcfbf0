"""The recent visits that the page shows. They live in memory only."""

import secrets
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from facerun.core.arrays import Pixels
from facerun.core.results import Event

MAX_VISITS = 50


@dataclass(slots=True, eq=False)
class Visit:
    id: str  # random, so that a page left open across a restart cannot act on someone else's visit
    track: int
    name: str | None
    arrived: str | float
    thumbnail: Pixels | None
    samples: tuple[Pixels, ...]
    left: str | float | None = None
    corrected: bool = False

    def to_json(self) -> dict[str, Any]:
        keys = ("id", "track", "name", "arrived", "left", "corrected")
        return {key: getattr(self, key) for key in keys} | {"enrollable": bool(self.samples)}


def _take_views(visit: Visit, event: Event) -> None:
    visit.thumbnail = event.views[0][1] if event.views else None
    visit.samples = tuple(crop for sample, crop in event.views if sample.usable and crop is not None)


class Visits:
    """The loop's thread writes, and the server's reads and corrects."""

    def __init__(self) -> None:
        self._by_track: dict[int, Visit] = {}
        self._lock = threading.Lock()

    def record(self, event: Event, record: Mapping[str, Any]) -> None:
        with self._lock:
            if event.kind == "arrived":
                visit = Visit(secrets.token_hex(8), event.track, event.name, record["time"], None, ())
                self._by_track[event.track] = visit
                if len(self._by_track) > MAX_VISITS:
                    del self._by_track[next(iter(self._by_track))]
            if not (known := self._by_track.get(event.track)):
                return
            _take_views(known, event)
            if event.kind == "left":
                known.left = record["time"]
            elif event.kind == "identified":
                known.name = event.name

    def refresh(self, standing: list[Event]) -> None:
        for event in standing:
            if visit := self._by_track.get(event.track):
                _take_views(visit, event)

    def forget(self, names: Collection[str]) -> None:
        with self._lock:
            self._by_track = {track: visit for track, visit in self._by_track.items() if visit.name not in names}

    def newest_first(self) -> list[Visit]:
        with self._lock:
            return list(reversed(self._by_track.values()))
