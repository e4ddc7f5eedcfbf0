"""Opening the video source that the settings name."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from facerun.app.settings import Settings
from facerun.core.errors import FacerunError
from facerun.sources.csi import csi_pictures, open_csi, sensor_modes
from facerun.sources.frames import Frame, Framing, Gap, Source
from facerun.sources.live import LiveCamera, Pictures
from facerun.sources.recording import VideoFile, is_recording
from facerun.sources.stream import open_stream
from facerun.sources.usb import UsbCamera


def _usb(camera: str, framing: Framing, threads: int) -> LiveCamera:
    usb = UsbCamera(camera, framing)

    def pictures() -> Pictures:
        try:
            yield from usb.pictures()
        except FacerunError:
            # With a camera module, /dev/video0 is its bare receiver, which opens and gives nothing.
            if camera != "0" or usb.has_worked or usb.has_usb_driver() or not sensor_modes(0):
                raise
        yield from csi_pictures(0, framing)

    return LiveCamera(f"camera {camera}", pictures, framing)


# The first pattern that fits says how a camera is opened.
_CAMERAS: dict[str, Callable[[str, Framing, int], LiveCamera]] = {r"\w+://": open_stream, "(?i)csi": open_csi, "": _usb}


def open_source(settings: Settings, *, patient: bool = False) -> Source:
    """Open the video or the camera. One that gives no frame raises FacerunError, or if `patient` is waited for."""
    framing = Framing(settings.size, settings.fps, settings.rotate, settings.aspect)
    location = re.sub(r"^\w+://", lambda scheme: scheme[0].lower(), settings.video or settings.camera or "0")
    if settings.video and (
        is_recording(location) if "://" in location else not re.match("/dev/(video|v4l/)", location)
    ):
        return VideoFile(location, framing, settings.threads)
    opener = next(opener for pattern, opener in _CAMERAS.items() if re.match(pattern, location))
    camera = opener(location, framing, settings.threads)
    if not patient:
        camera.await_frame()
    return camera


@contextmanager
def open_frames(settings: Settings, *, camera_seconds: float = float("inf")) -> Iterator[Iterator[Frame]]:
    """Give all of a file's frames, or a camera's for a while. For short jobs: a lost camera raises FacerunError."""
    with closing(open_source(settings)) as source:
        yield _frames(source, camera_seconds if source.live else float("inf"))


def _frames(source: Source, seconds: float) -> Iterator[Frame]:
    first_s = None
    for item in source:
        if isinstance(item, Gap):
            if item.problem:
                raise FacerunError(item.problem)
            continue
        first_s = item.time_s if first_s is None else first_s
        if item.time_s - first_s > seconds:
            return
        yield item
