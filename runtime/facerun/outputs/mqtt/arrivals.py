"""The messages that set off automations, each after a picture of the face."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from facerun.core.results import Event
from facerun.outputs.mqtt.topics import Topics, payload
from facerun.vision.crop import SIDE, from_jpeg, to_jpeg
from facerun.vision.geometry import to_bgr

MAX_WAITING = 1000
FRESH_S = 60.0  # An arrival that waited longer must not set off an automation.
UNNAMED_S = 5.0  # A face that has arrived is a stranger's if it still has no name after this long.
# A phone fetches the picture a moment after its notification, so those who come together share one.
TOGETHER_S, MAX_TOGETHER = 1.5, 4


class _Arrival(NamedTuple):
    topics: tuple[str, ...]
    record: Mapping[str, Any]
    jpeg: bytes | None
    queued_s: float


class Arrivals:
    """`arrival` tells of arrivals and late names at once. `visitor` waits until a stranger is surely one."""

    def __init__(self, topics: Topics, *, pictures: bool) -> None:
        self._topics, self._pictures = topics, pictures
        self.waiting: deque[_Arrival] = deque(maxlen=MAX_WAITING)
        self._unnamed: dict[str, tuple[Mapping[str, Any], float]] = {}  # by visit, its arrival and when that was
        self._shown: dict[str, tuple[bytes, float]] = {}

    def take(self, event: Event, record: Mapping[str, Any]) -> None:
        earlier = self._unnamed.pop(event.visit, None)
        if event.kind == "left":
            if earlier:
                self._queue(event, earlier[0], self._topics.visitor)
        elif event.name:
            self._queue(event, record, self._topics.arrival, self._topics.visitor)
        else:
            self._unnamed[event.visit] = record, event.time
            self._queue(event, record, self._topics.arrival)

    def refresh(self, standing: Sequence[Event]) -> bool:
        """Return whether a stranger has been confirmed."""
        due = [
            one
            for one in standing
            if one.visit in self._unnamed and one.time - self._unnamed[one.visit][1] >= UNNAMED_S
        ]
        for event in due:
            self._queue(event, self._unnamed.pop(event.visit)[0], self._topics.visitor)
        return bool(due)

    def next_messages(self) -> list[tuple[str, str | bytes]]:
        topics, record, jpeg, queued_s = self.waiting.popleft()
        if (now_s := time.monotonic()) - queued_s >= FRESH_S:
            return []
        text = payload({"event_type": "stranger" if record["name"] is None else "person", **record})
        picture = [(self._topics.picture, self._with_the_others(record["visit"], jpeg, now_s))] if jpeg else []
        return [*picture, *((topic, text) for topic in topics)]

    def _queue(self, event: Event, record: Mapping[str, Any], *topics: str) -> None:
        crop = event.views[0][1] if self._pictures and event.views else None
        self.waiting.append(_Arrival(topics, record, None if crop is None else to_jpeg(crop), time.monotonic()))

    def _with_the_others(self, visit: str, jpeg: bytes, now_s: float) -> bytes:
        recent = [(id, shown) for id, shown in self._shown.items() if id != visit and now_s - shown[1] < TOGETHER_S]
        self._shown = dict([*recent[1 - MAX_TOGETHER :], (visit, (jpeg, now_s))])
        if not recent:
            return jpeg
        faces = (to_bgr(np.asarray(from_jpeg(one))) for one, _ in self._shown.values())
        return to_jpeg(np.hstack([cv2.resize(face, (SIDE, SIDE)) for face in faces]))
