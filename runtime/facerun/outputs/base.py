"""What the run loop tells its outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from facerun.core.results import Event, Face
from facerun.sources.frames import Frame


@dataclass(frozen=True, slots=True)
class Status:
    people: Mapping[str, int]  # photos of each enrolled person
    present: Mapping[int, str | None]  # the name on each open track
    camera_problem: str | None
    model_problem: str | None
    frames: int
    fps: float
    camera_caution: str | None = None  # why a camera that works is not seen in full

    def who(self) -> dict[str, Any]:
        names = list(self.present.values())
        return {"people": sorted({name for name in names if name in self.people}), "strangers": names.count(None)}


class Output:
    """The loop's thread calls these, so they must not wait on a network."""

    def show(self, frame: Frame, faces: Sequence[Face]) -> None:
        """Take each frame, before its events."""

    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        """Take an event, and its JSON with the time as users see it."""

    def update(self, status: Status) -> None:
        """Take the status: first of all, after every change, and twice a second."""

    def close(self) -> None:
        """Finish, after the last `left`."""
