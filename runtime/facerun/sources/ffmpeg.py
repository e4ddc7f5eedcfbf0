"""What video files and network streams share: opening them through the FFmpeg inside OpenCV."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

from facerun.core.arrays import Pixels
from facerun.sources.frames import Framing, stretched
from facerun.sources.live import KEY_FRAME_S, OPEN_TIMEOUT_S

_OPTIONS, _READ_WITHIN_S = "OPENCV_FFMPEG_CAPTURE_OPTIONS", 0.2


class _Options:
    """OpenCV takes FFmpeg's options from the environment alone, as it starts to open. Opening may take seconds, so
    those who want the same options go together, and others wait only until these have been read.
    """

    def __init__(self) -> None:
        self._changed, self._users, self._wanted = threading.Condition(), "", ""
        self._opening, self._started_s = 0, 0.0

    @contextmanager
    def of(self, options: str) -> Iterator[None]:
        with self._changed:
            while self._opening and options != self._wanted and time.monotonic() < self._started_s + _READ_WITHIN_S:
                self._changed.wait(_READ_WITHIN_S)
            self._users = self._users if self._opening else os.environ.get(_OPTIONS, "")
            os.environ[_OPTIONS] = "|".join(filter(None, (options, self._users)))
            self._wanted, self._opening, self._started_s = options, self._opening + 1, time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._opening -= 1
                if not self._opening:
                    os.environ[_OPTIONS] = self._users
                self._changed.notify_all()


_options = _Options()


def without_secrets(location: str) -> str:
    """Return a file's path as it is, and of a URL only the scheme and host: cameras take passwords in paths too."""
    if url := re.fullmatch(r"(\w+://)(?:[^/?#]*@)?([\w.:\[\]-]+)(?:[/?#][^@]*)?", location):
        return url[1] + url[2]
    return re.sub(r"(?s)(?<=://).*|^[^/\\:]*:(?!//).*@.*", "…", location, count=1)


def open_capture(location: str, threads: int, options: str = "") -> cv2.VideoCapture:
    """`options` are FFmpeg's, as key;value|key;value."""
    limits = {
        cv2.CAP_PROP_N_THREADS: threads,
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: int(OPEN_TIMEOUT_S * 1000),
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: int(KEY_FRAME_S * 1000),
    }
    with _options.of(options):
        return cv2.VideoCapture(location, cv2.CAP_FFMPEG, [number for pair in limits.items() for number in pair])


def codec_of(capture: cv2.VideoCapture) -> str:
    return (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little").decode("latin-1").upper()


def retrieve(capture: cv2.VideoCapture, framing: Framing) -> Pixels | None:
    """Return the grabbed frame in the shape that the video declares, unless the framing says otherwise."""
    found, pixels = capture.retrieve()
    wide, tall = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if not found or framing.aspect or not 0 < tall / 5 <= wide <= 5 * tall:
        return pixels if found else None
    return stretched(pixels, tall / wide if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 else wide / tall)
