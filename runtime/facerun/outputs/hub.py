"""Where the cameras' threads meet the outputs."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from facerun.core.results import Event, Face
from facerun.model.loaded import WatchedModel
from facerun.outputs.base import CameraStatus, Output, Status
from facerun.sources.frames import Frame

HUNG_S = 15.0


class Hub:
    def __init__(self, model: WatchedModel) -> None:
        self.outputs: list[Output] = []
        self._model, self._turn = model, threading.RLock()
        self._cameras: dict[str, CameraStatus] = {}
        self._heard_s: dict[str, float] = {}
        self._present: dict[str, dict[str, str | None]] = {}  # by source, the name on each open visit

    def show(self, camera: str, frame: Frame, faces: Sequence[Face]) -> None:
        for output in self.outputs:
            output.show(camera, frame, faces)

    def announce(self, source: str, events: Sequence[Event], *, live: bool) -> None:
        with self._turn:
            present = self._present.setdefault(source, {})
            for event in events:
                if event.kind == "left":
                    present.pop(event.visit, None)
                else:
                    present[event.visit] = event.name
                record = event.to_json()
                if live:
                    # The wall clock jumps when a freshly booted Pi reaches a time server, so it is read afresh.
                    moment = datetime.now().astimezone() - timedelta(seconds=time.monotonic() - event.time)
                    record["time"] = moment.isoformat(timespec="milliseconds")
                for output in self.outputs:
                    output.announce(event, record)
            if events:
                self.report()

    def hear(self, source: str, status: CameraStatus, standing: Sequence[Event] = ()) -> None:
        """Take a source's sign of life."""
        with self._turn:
            old, self._cameras[source], self._heard_s[source] = self._cameras.get(source), status, time.monotonic()
            for output in self.outputs if standing else ():
                output.refresh(standing)
            if old and old.problem != status.problem:
                self.report()

    def ended(self, source: str) -> None:
        with self._turn:
            self._heard_s.pop(source, None)
            self._cameras[source] = replace(self._cameras[source], fps=0.0)

    def report(self) -> None:
        with self._turn:
            cameras = {
                name: replace(status, present=tuple(self._present.get(name, {}).values()))
                for name, status in self._cameras.items()
            }
            problems = tuple(filter(None, (output.problem for output in self.outputs)))
            last_seen = {name: seen for output in self.outputs for name, seen in output.last_seen().items()}
            is_hung = any(time.monotonic() - heard_s > HUNG_S for heard_s in self._heard_s.values())
            status = Status(self._model.current.people, cameras, self._model.problem, last_seen, problems, is_hung)
            for output in self.outputs:
                output.update(status)
