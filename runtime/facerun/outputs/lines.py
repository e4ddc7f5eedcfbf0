"""Results on standard output."""

from collections.abc import Mapping, Sequence
from typing import Any

from facerun.console import emit
from facerun.outputs.base import Output
from facerun.results import Event, Face
from facerun.sources.frames import Frame


def describe(faces: Sequence[Face]) -> str:
    return ", ".join(face.name or "a stranger" for face in faces) or "no face"


class EventLines(Output):
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json

    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        when = record["time"]
        clock = when[11:19] if isinstance(when, str) else f"{when:7.1f} s"
        what = f"That is {event.name}" if event.kind == "identified" else f"{event.name or 'A stranger'} {event.kind}"
        emit(record, f"{clock}  {what} (track {event.track})", as_json=self._as_json)


class FrameLines(Output):
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json

    def show(self, frame: Frame, faces: Sequence[Face]) -> None:
        record = {"frame": frame.index, "faces": [face.to_json() for face in faces]}
        emit(record, f"frame {frame.index}: {describe(faces)}", as_json=self._as_json)
