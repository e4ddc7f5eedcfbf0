"""Every setting, once: its flag, its key in the settings file and its check all follow from its field."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from facerun.app import checks
from facerun.core.files import default_model_folder

SOURCES = ("camera", "video", "images")
# The commands that take a setting. "watch" and "images" are facerun itself, on a video or on photos.
_VIDEO, _BOTH = ("watch", "enroll", "bench", "doctor"), ("watch", "images")
_ALL = (*_VIDEO, "images", "forget", "people", "rename", "move", "upgrade", "backup", "import", "service", "token")


class Option(NamedTuple):
    commands: tuple[str, ...]
    help: str
    check: Callable[[str], object] | None = None  # None for a switch
    metavar: str = ""
    several: bool = False


def _option(default: Any, *declaration: Any) -> Any:
    return field(default_factory=default if callable(default) else lambda: default, metadata={"": Option(*declaration)})


# fmt: off
@dataclass(frozen=True, slots=True)
class Settings:
    camera: str | None = _option(
        None, _VIDEO, "a USB camera's number or /dev path, csi, or an RTSP or MJPEG URL", checks.camera, "CAMERA")
    video: str | None = _option(None, _VIDEO, "a video file or a stream", str, "FILE_OR_URL")
    images: tuple[Path, ...] = _option(
        (), ("images", "enroll"), "photos, or folders of them", checks.path, "PATH", True)
    model: Path = _option(
        default_model_folder, _ALL, "the model folder (default: $FACERUN_MODEL, else a per-user data folder)",
        checks.path, "MODEL")
    config: Path | None = _option(
        None, _ALL, "a TOML file of these options (default: $FACERUN_CONFIG)", checks.path, "FILE")
    json: bool = _option(False, _ALL, "print JSON lines on a terminal too")
    threads: int = _option(
        1, (*_BOTH, "enroll", "bench"), "threads for recognition and for decoding (default: 1)",
        checks.number(int, 1, 256), "N")
    min_face: int | None = _option(
        None, (*_BOTH, "enroll", "bench"), "the smallest face to find (default: 40 pixels, from 640x480 to 1080p)",
        checks.number(int, 10, 10000), "PX")
    cropped: bool = _option(False, ("images", "enroll"), "each photo is exactly one face")
    keep_crops: bool = _option(
        True, (*_BOTH, "enroll", "import"), "keep a small picture of each enrolled face, which upgrading needs")
    rotate: int = _option(0, _VIDEO, "turn frames clockwise by 90, 180 or 270", checks.rotation, "DEGREES")
    aspect: float | None = _option(
        None, _VIDEO, "the true shape of a squeezed picture, such as 16:9 (default: as the video declares)",
        checks.aspect, "W:H")
    size: tuple[int, int] | None = _option(
        None, _VIDEO, "ask the camera for this size, and shrink larger frames to fit it", checks.size, "WxH")
    fps: float | None = _option(
        None, _VIDEO, "look at no more than this many frames a second", checks.number(float, 2, 240), "N")
    every_frame: bool = _option(False, ("watch",), "print each frame's faces in place of events")
    save: Path | None = _option(
        None, _BOTH, "write the video or photo with boxes and names; a folder for several photos", checks.path, "FILE")
    mqtt: str | None = _option(
        None, ("watch", "doctor"),
        "publish to mqtt://[USER@]HOST[:PORT] or mqtts:// (password: $FACERUN_MQTT_PASSWORD)", str, "URL")
    mqtt_ca: Path | None = _option(
        None, (*_BOTH, "doctor"), "trust this certificate authority for mqtts://", checks.path, "FILE")
    device: str = _option(
        checks.host_name, _BOTH, "this device's name in MQTT and on the page (default: the host name)",
        checks.device, "NAME")
    web: tuple[str, int] | None = _option(
        None, ("watch", "doctor"), "serve the page, which asks for what 'facerun token' prints",
        checks.address, "[HOST:]PORT")
# fmt: on


OPTIONS: dict[str, Option] = {one.name.replace("_", "-"): one.metadata[""] for one in fields(Settings)}


def nearest_option(misspelt: str) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(misspelt.lower(), OPTIONS, n=1, cutoff=0.5)), None)
