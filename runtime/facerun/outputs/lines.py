"""Results as lines, each a record for programs and a text for people."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from facerun.core.results import Event, Face
from facerun.outputs.base import Output
from facerun.sources.frames import Frame


def describe(faces: Sequence[Face]) -> str:
    return ", ".join(face.name or "a stranger" for face in faces) or "no face"


@dataclass
class _Lines(Output):
    emit: Callable[[Mapping[str, Any], str], None]
    several: bool = False  # whether there are cameras to tell apart


class EventLines(_Lines):
    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        when = record["time"]
        clock = when[11:19] if isinstance(when, str) else f"{when:7.1f} s"
        what = f"That is {event.name}" if event.kind == "identified" else f"{event.name or 'A stranger'} {event.kind}"
        self.emit(record, f"{clock}  {what} ({f'{event.camera}, ' if self.several else ''}track {event.track})")


class FrameLines(_Lines):
    def show(self, camera: str, frame: Frame, faces: Sequence[Face]) -> None:
        record = {"frame": frame.index, "faces": [face.to_json() for face in faces]}
        which, where = ({"camera": camera}, f"{camera}, ") if self.several else ({}, "")
        self.emit(record | which, f"{where}frame {frame.index}: {describe(faces)}")
