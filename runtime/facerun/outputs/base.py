"""What the service tells its outputs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from facerun.core.results import Event, Face
from facerun.sources.frames import Frame


class LastSeen(NamedTuple):
    time: str  # ISO 8601
    camera: str


@dataclass(frozen=True, slots=True)
class CameraStatus:
    label: str = ""  # safe to show
    is_named: bool = False
    problem: str | None = None
    caution: str | None = None  # why a camera that works is not seen in full
    frames: int = 0
    fps: float = 0.0
    present: tuple[str | None, ...] = ()  # the name on each open visit
    has_picture: bool = True
    dropped: int = 0  # messages from Frigate


@dataclass(frozen=True, slots=True)
class Status:
    people: Mapping[str, int]  # photos of each enrolled person
    cameras: Mapping[str, CameraStatus] = field(default_factory=dict)
    model_problem: str | None = None
    last_seen: Mapping[str, LastSeen] = field(default_factory=dict)
    problems: tuple[str, ...] = ()  # of the history and of other devices, none of which stops recognition
    is_hung: bool = False

    @property
    def camera_problem(self) -> str | None:
        return self._first((name, camera.problem) for name, camera in self.cameras.items())

    @property
    def camera_caution(self) -> str | None:
        return self._first((name, camera.caution) for name, camera in self.cameras.items())

    @property
    def is_blind(self) -> bool:
        return all(camera.problem for camera in self.cameras.values())

    @property
    def fps(self) -> float:
        return sum(camera.fps for camera in self.cameras.values())

    def who(self, camera: str | None = None) -> dict[str, Any]:
        names = [name for key, one in self.cameras.items() if camera in (None, key) for name in one.present]
        return {"people": sorted({name for name in names if name in self.people}), "strangers": names.count(None)}

    def _first(self, texts: Iterable[tuple[str, str | None]]) -> str | None:
        return next((f"{name}: {text}" if len(self.cameras) > 1 else text for name, text in texts if text), None)


class Output:
    """Cameras' threads call these, so they must not wait on a network or a disk. All but `show` take turns."""

    problem: str | None = None  # for the page to show

    def last_seen(self) -> Mapping[str, LastSeen]:
        """Return when and where people were last seen, if this output remembers."""
        return {}

    def show(self, camera: str, frame: Frame, faces: Sequence[Face]) -> None:
        """Take each frame, before its events."""

    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        """Take an event, and its JSON with the time as users see it."""

    def refresh(self, standing: Sequence[Event]) -> None:
        """Take one camera's open visits as they now stand, twice a second."""

    def update(self, status: Status) -> None:
        """Take the status: first of all, after every change, and twice a second."""

    def close(self) -> None:
        """Finish, after the last `left`."""
