"""The run loop: frames in, events and status out."""

import logging
import threading
import time
from collections.abc import Sequence
from datetime import datetime, timedelta

from facerun.core.results import Event
from facerun.outputs.base import Output, Status
from facerun.recognizer import Recognizer
from facerun.sources.frames import Frame, Source

log = logging.getLogger(__name__)
_TICK_S = 0.5
_HOLD_VISITS_S = 2.5  # after a camera is reported offline, since it may be back with the same people in view


class Loop:
    def __init__(self, recognizer: Recognizer, source: Source, stop: threading.Event | None = None) -> None:
        self.watcher = recognizer.watcher()
        self.stop = stop or threading.Event()
        self.recognizer, self.source = recognizer, source
        self._outputs: Sequence[Output] = ()
        self._present: dict[int, str | None] = {}
        self._camera_problem: str | None = None
        self._frames, self._fps, self._offline_s = 0, 0.0, 0.0
        self._ticked_s, self._frames_at_tick = time.monotonic(), 0

    def run(self, outputs: Sequence[Output]) -> None:
        """Run until the source ends or `stop` is set. However it ends, every open track gets its `left`."""
        self._outputs = outputs
        self._report()
        try:
            for item in self.source:
                if self.stop.is_set():
                    break
                if isinstance(item, Frame):
                    self._see(item)
                elif item.problem and not self._camera_problem:
                    log.warning(f"Camera offline, trying again. {item.problem}")
                    self._camera_problem, self._offline_s = item.problem, time.monotonic()
                    self._report()
                elif self._camera_problem and time.monotonic() - self._offline_s > _HOLD_VISITS_S:
                    self._announce(self.watcher.close())
                if (now_s := time.monotonic()) - self._ticked_s >= _TICK_S:
                    self._tick(now_s)
        finally:
            self._announce(self.watcher.close())

    def _see(self, frame: Frame) -> None:
        if self._camera_problem:
            log.warning("Camera online again.")
            self._camera_problem = None
            self._report()
        image = frame.bgr() if self.recognizer.needs_colour else frame.pixels
        events = self.watcher.update(image, frame.time_s, frame.index, frame.bgr)
        self._frames += 1
        faces = self.watcher.faces
        for output in self._outputs:
            output.show(frame, faces)
        if events:
            self._announce(events)

    def _announce(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.kind == "left":
                self._present.pop(event.track, None)
            else:
                self._present[event.track] = event.name
            record = event.to_json()
            if self.source.live:
                # The wall clock jumps when a freshly booted Pi reaches a time server, so it is read afresh.
                moment = datetime.now().astimezone() - timedelta(seconds=time.monotonic() - event.time)
                record["time"] = moment.isoformat(timespec="milliseconds")
            for output in self._outputs:
                output.announce(event, record)
        self._report()

    def _tick(self, now_s: float) -> None:
        recent_fps = (self._frames - self._frames_at_tick) / (now_s - self._ticked_s)
        self._fps += (recent_fps - self._fps) * (0.25 if self._fps and recent_fps else 1)
        self._ticked_s, self._frames_at_tick = now_s, self._frames
        self.recognizer.model.poll(now_s)
        self._report()

    def _report(self) -> None:
        present, model = dict(self._present), self.recognizer.model
        status = Status(
            model.current.people,
            present,
            self._camera_problem,
            model.problem,
            self._frames,
            self._fps,
            self.source.caution,
        )
        for output in self._outputs:
            output.update(status)
