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
_ALL = (
    *_VIDEO,
    "images",
    "forget",
    "people",
    "rename",
    "move",
    "upgrade",
    "backup",
    "import",
    "service",
    "token",
    "visits",
)
_HISTORY = (*_BOTH, "forget", "rename", "move", "import", "visits")
# What each camera may have for itself.
OF_CAMERA = ("rotate", "aspect", "size", "fps", "min-face", "zone", "ignore", "still-faces")


class Option(NamedTuple):
    commands: tuple[str, ...]
    help: str
    check: Callable[[str], object] | None = None  # None for a switch
    metavar: str = ""
    several: bool = False  # whether it takes a list, and may be repeated


def _option(default: Any, *declaration: Any) -> Any:
    return field(default_factory=default if callable(default) else lambda: default, metadata={"": Option(*declaration)})


# fmt: off
@dataclass(frozen=True, slots=True)
class Settings:
    camera: str | None = _option(
        None, _VIDEO, "a USB camera's number or /dev path, csi, or an RTSP or MJPEG URL; repeat it for more",
        checks.named_camera, "[NAME=]CAMERA", True)
    video: str | None = _option(None, _VIDEO, "a video file or a stream", str, "[NAME=]FILE_OR_URL", True)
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
    zone: tuple[tuple[float, float, float, float], ...] = _option(
        (), ("watch",), "look only here, in shares of the picture; repeatable", checks.area, "X,Y,W,H", True)
    ignore: tuple[tuple[float, float, float, float], ...] = _option(
        (), ("watch",), "never look here, as at a television or the street", checks.area, "X,Y,W,H", True)
    still_faces: bool = _option(False, ("watch",), "let a face arrive that never moves, as a portrait's")
    history: Path | None = _option(
        None, _HISTORY, "the folder of the visits (default: a per-user data folder)", checks.path, "DIR")
    keep_days: int = _option(
        30, ("watch",), "keep visits this long; 0 keeps nothing on disk (default: 30)",
        checks.number(int, 0, 36500), "N")
    keep_mb: int = _option(
        1000, ("watch",), "and at most this many megabytes of them (default: 1000)", checks.number(int, 1, 10**6), "N")
    every_frame: bool = _option(False, ("watch",), "print each frame's faces in place of events")
    save: Path | None = _option(
        None, _BOTH, "write the video or photo with boxes and names; a folder for several photos", checks.path, "FILE")
    mqtt: str | None = _option(
        None, ("watch", "doctor"),
        "publish to mqtt://[USER@]HOST[:PORT] or mqtts:// (password: $FACERUN_MQTT_PASSWORD)", str, "URL")
    mqtt_ca: Path | None = _option(
        None, (*_BOTH, "doctor"), "trust this certificate authority for mqtts://", checks.path, "FILE")
    mqtt_pictures: bool = _option(True, ("watch",), "send a picture of each arrival to the broker")
    device: str = _option(
        checks.host_name, _BOTH, "this device's name in MQTT and on the page (default: the host name)",
        checks.device, "NAME")
    web: tuple[str, int] | None = _option(
        None, ("watch", "doctor"), "serve the page, which asks for what 'facerun token' prints",
        checks.address, "[HOST:]PORT")
    trust: str | None = _option(
        None, ("watch",), "a proxy at this address does the login, and needs no token", checks.ip_address, "ADDRESS")
    frigate: str | None = _option(
        None, ("watch", "doctor"),
        "name the people that Frigate sees; needs --mqtt (login: $FACERUN_FRIGATE_USER and _PASSWORD)",
        checks.http_url, "URL")
    frigate_ca: Path | None = _option(
        None, ("watch", "doctor"), "trust this certificate for Frigate's https://", checks.path, "FILE")
    frigate_topic: str = _option(
        "frigate", ("watch",), "Frigate's topic prefix (default: frigate)", checks.topic, "PREFIX")
    sync: tuple[str, ...] = _option(
        (), ("watch", "doctor"), "keep the people the same as on another facerun (token: $FACERUN_SYNC_TOKEN)",
        checks.http_url, "URL", True)
    # These follow from the rest. `camera` or `video`, and the settings of OF_CAMERA, are the first camera's.
    name: str | None = None  # the camera's, if it was given one
    cameras: tuple["Settings", ...] = ()
# fmt: on


OPTIONS: dict[str, Option] = {one.name.replace("_", "-"): one.metadata[""] for one in fields(Settings) if one.metadata}


def nearest_option(misspelt: str) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(misspelt.lower(), OPTIONS, n=1, cutoff=0.5)), None)
