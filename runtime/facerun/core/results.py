"""What recognition returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from facerun.core.arrays import Floats, Pixels

Box = tuple[int, int, int, int]  # x, y, width, height in pixels of the upright image
EventKind = Literal["arrived", "identified", "left"]


@dataclass(frozen=True, eq=False)
class Sample:
    """One embedded view of a face."""

    embedding: Floats  # (rows, components)
    quality: float  # 0 to 1, for choosing among views of one face
    reject_reason: str | None = None  # why this face can be given no name

    @property
    def usable(self) -> bool:
        return self.reject_reason is None


@dataclass(frozen=True, slots=True)
class Face:
    name: str | None  # None for a stranger, or a face too poor to judge
    nearest: str | None  # None only when nobody is enrolled
    distance: float  # named exactly when this is under the model's threshold
    box: Box
    track: int | None = None  # set on video

    def to_json(self) -> dict[str, Any]:
        record = {
            "name": self.name,
            "nearest": self.nearest,
            "distance": round(self.distance, 6),
            "box": list(self.box),
        }
        return record if self.track is None else record | {"track": self.track}


@dataclass(frozen=True, slots=True)
class Event:
    kind: EventKind
    name: str | None
    track: int
    frame: int
    time: float  # seconds on the source's clock
    box: Box
    camera: str = "camera"
    visit: str = ""  # an id that all of a visit's events share
    # The visit's best views with their crops, best first. If it has had no clear one, its first view.
    views: tuple[tuple[Sample, Pixels | None], ...] = field(default=(), repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "event": self.kind,
            "name": self.name,
            "track": self.track,
            "frame": self.frame,
            "time": round(self.time, 3),
            "box": list(self.box),
            "camera": self.camera,
            "visit": self.visit,
        }
