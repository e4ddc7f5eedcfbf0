"""A video file that is new, and that plays however the process ends."""

import os
import tempfile
import threading
from io import FileIO
from pathlib import Path

import cv2

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError

# The suffix that chooses FFmpeg's muxer, and the codec. "ismv" is MP4 in fragments, each of which stands alone.
FORMATS = dict.fromkeys((".mp4", ".m4v", ".mov"), ("ismv", "mp4v")) | {".mkv": ("mkv", "mp4v"), ".avi": ("avi", "MJPG")}


class Recorder:
    """FFmpeg holds back up to 256 kB of a file, and OpenCV reports no failed write. So it writes to a pipe here."""

    def __init__(self, file: FileIO, fps: float, size_wh: tuple[int, int]) -> None:
        self._file, self._problem, self.size_wh = file, "", size_wh
        muxer, codec = FORMATS[Path(str(file.name)).suffix.lower()]
        with tempfile.TemporaryDirectory() as folder:
            if os.name == "posix":
                os.mkfifo(target := str(Path(folder, f"video.{muxer}")))
                reader = os.open(target, os.O_RDONLY | os.O_NONBLOCK)
                os.set_blocking(reader, True)
            else:  # Windows has no such pipes, so there FFmpeg writes the file itself.
                target, reader = str(Path(str(file.name)).absolute()), os.open(os.devnull, os.O_RDONLY)
            self._writer = cv2.VideoWriter(target, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), fps, size_wh)
        self._copier = threading.Thread(target=self._copy, args=(reader,), name="recorder", daemon=True)
        self._copier.start()
        self._problem = "" if self._writer.isOpened() else "OpenCV cannot encode this size"

    def write(self, canvas: Pixels) -> None:
        self._check()
        self._writer.write(canvas)

    def close(self) -> None:
        self._writer.release()
        self._copier.join()
        self._check()

    def _check(self) -> None:
        if self._problem:
            raise FacerunError(f"{self._file.name} was not written in full: {self._problem}.")

    def _copy(self, reader: int) -> None:
        with self._file, open(reader, "rb", 0) as pipe:
            while data := pipe.read(1 << 16):
                try:
                    while data and not self._problem:
                        data = data[self._file.write(data) :]
                except OSError as error:
                    self._problem = f"{error.strerror}. Free some space on its disk"
