"""The live picture. Viewers ask for each frame, so a slow one holds up nobody and none means no encoding."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

from facerun.core.results import Face
from facerun.sources.frames import Frame, shrink_to_fit
from facerun.vision.crop import to_jpeg

_PERIOD_S = 0.1
_LARGEST_WH = (960, 960)


@dataclass(frozen=True, slots=True)
class Snapshot:
    index: int
    jpeg: bytes
    description: str  # ASCII JSON, for a header
    made_s: float


class LiveView:
    def __init__(self) -> None:
        self.newest: tuple[Frame, Sequence[Face]] | None = None  # set by the loop's thread; None while offline
        self.encoded = 0
        self._snapshot: Snapshot | None = None

    async def after(self, seen: int | None) -> Snapshot | None:
        """Return a frame other than `seen`, waiting a little for one. All viewers share each encoding."""
        deadline_s = time.monotonic() + 2
        while (newest := self.newest) and (now_s := time.monotonic()) < deadline_s:
            frame, faces = newest
            last = self._snapshot
            if not last or (last.index != frame.index and now_s - last.made_s >= _PERIOD_S):
                height, width = frame.pixels.shape[:2]
                about = {"frame": frame.index, "size": [width, height], "faces": [face.to_json() for face in faces]}
                picture = to_jpeg(shrink_to_fit(frame.bgr(), _LARGEST_WH), 78)
                last = self._snapshot = Snapshot(frame.index, picture, json.dumps(about), now_s)
                self.encoded += 1
            if last.index != seen:
                return last
            await asyncio.sleep(max(0.02, last.made_s + _PERIOD_S - now_s))
        return None
