"""Video files and network streams, through the FFmpeg inside OpenCV."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2

from facerun.core.errors import FacerunError
from facerun.sources.frames import Frame, Framing, Pace
from facerun.sources.live import OPEN_TIMEOUT_S, READ_TIMEOUT_S, LiveCamera, Pictures

log = logging.getLogger(__name__)
# FFmpeg's messages repeat URLs with their passwords. OpenCV reads this at its first use of FFmpeg.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"


def without_secrets(location: str) -> str:
    """Return a file's path as it is, and of a URL only the scheme and host: cameras take passwords in paths too."""
    if url := re.fullmatch(r"(\w+://)(?:[^/?#]*@)?([\w.:\[\]-]+)(?:[/?#][^@]*)?", location):
        return url[1] + url[2]
    return re.sub(r"(?s)(?<=://).*|^[^/\\:]*:(?!//).*@.*", "…", location, count=1)


def _open(location: str, threads: int) -> cv2.VideoCapture:
    # The time-outs can be set only here.
    return cv2.VideoCapture(
        location,
        cv2.CAP_FFMPEG,
        [
            *(cv2.CAP_PROP_N_THREADS, threads),
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, int(OPEN_TIMEOUT_S * 1000)),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, int(READ_TIMEOUT_S * 1000)),
        ],
    )


def _unreachable(url: str) -> FacerunError:
    return FacerunError(
        f"No video from {without_secrets(url)}. Check that the camera is on, and the address, path, user and password."
    )


def is_recording(url: str) -> bool:
    """Tell a file on a web server from an endless stream."""
    if not url.startswith(("http://", "https://", "file://")):
        return False
    capture = _open(url, 1)
    opened, frames = capture.isOpened(), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    capture.release()
    if not opened:
        raise _unreachable(url)
    return frames > 1


def open_stream(url: str, framing: Framing, threads: int) -> LiveCamera:
    # Unless told, FFmpeg spends 20 frames on guessing the rate. Any value here drops OpenCV's own preference for TCP.
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_flags;prefer_tcp|fpsprobesize;0")
    return LiveCamera(without_secrets(url), lambda: _pictures(url, framing, threads), framing)


def _pictures(url: str, framing: Framing, threads: int) -> Pictures:
    capture, pace = _open(url, threads), Pace(framing.fps)
    try:
        capture.grab()  # The first frame is stale, and from a snapshot URL it is the only one.
        # Every frame must be decoded, but only those that are wanted are converted to BGR.
        while capture.grab():
            found, pixels = capture.retrieve() if pace.admits(time.monotonic()) else (False, None)
            yield (pixels, None) if found and pixels is not None else None
    finally:
        capture.release()
    raise _unreachable(url)


class VideoFile:
    live = False

    def __init__(self, location: str, framing: Framing, threads: int) -> None:
        self.label, self._framing = without_secrets(location), framing
        with ExitStack() as held:
            if "://" not in location:
                try:
                    file = held.enter_context(Path(location).open("rb"))
                except OSError as error:
                    raise FacerunError(f"Cannot read {self.label}: {error.strerror}. Check the path.") from None
                # FFmpeg takes "12:30.mp4" for a protocol, and OpenCV crashes on a name that is not UTF-8.
                undecodable = re.search("[\udc80-\udcff]", location := str(Path(location).absolute()))
                location = f"/dev/fd/{file.fileno()}" if undecodable else location
            self._capture = _open(location, threads)
        if not self._capture.grab():
            raise FacerunError(f"{self.label} is not a video, or is damaged. Copy it again, or convert it to MP4.")
        stated_fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._own_fps = stated_fps if 0 < stated_fps <= 1000 else 30.0
        self.fps = min(self._own_fps, framing.fps or self._own_fps)

    def __iter__(self) -> Iterator[Frame]:
        capture, pace = self._capture, Pace(self._framing.fps)
        index, time_s = 0, 0.0
        while True:
            if pace.admits(time_s):
                found, pixels = capture.retrieve()
                if found:
                    yield Frame(self._framing.shape(pixels), time_s, index)
            if not capture.grab():
                break
            # Phones vary their frame rate, and raw streams carry no times.
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            index, time_s = index + 1, stamp_s if stamp_s > time_s else time_s + 1 / self._own_fps
        length_s = capture.get(cv2.CAP_PROP_FRAME_COUNT) / self._own_fps
        if not index:
            log.warning(f"{self.label} holds one picture, too few for a visit. For a photo, use --images.")
        elif time_s + 1 / self._own_fps < 0.9 * length_s - 0.5:  # For some formats the length is an estimate.
            log.warning(
                f"{self.label} ends after {time_s:.1f} of {length_s:.1f} seconds. If it is cut short, copy it again."
            )

    def close(self) -> None:
        self._capture.release()
