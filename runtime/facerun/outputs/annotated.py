"""Photos and videos with boxes and names drawn on."""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError, UsageError
from facerun.core.results import Face
from facerun.outputs.base import Output
from facerun.sources.frames import Frame, Source
from facerun.vision.geometry import to_bgr

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
_CODECS = {".mp4": "mp4v", ".m4v": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_NAMED_BGR, _STRANGER_BGR, _FONT = (120, 210, 70), (60, 180, 250), cv2.FONT_HERSHEY_SIMPLEX


def annotate(pixels: Pixels, faces: Sequence[Face]) -> Pixels:
    """Return a BGR copy with the faces marked."""
    canvas = to_bgr(pixels).copy()
    scale = max(0.4, max(canvas.shape) / 1100)
    pen = max(1, round(2 * scale))
    for face in faces:
        x, y, width, height = face.box
        label, colour = (face.name, _NAMED_BGR) if face.name else ("stranger", _STRANGER_BGR)
        (text_width, text_height), descent = cv2.getTextSize(label, _FONT, scale, pen)
        tag_width, tag_height = text_width + 6 * pen, text_height + descent + 4 * pen
        left, top = max(0, min(x - pen, canvas.shape[1] - tag_width)), max(0, y - tag_height)
        cv2.rectangle(canvas, (x, y), (x + width, y + height), colour, pen + 1)
        cv2.rectangle(canvas, (left, top), (left + tag_width, top + tag_height), colour, cv2.FILLED)
        origin = (left + 3 * pen, top + text_height + 2 * pen)
        cv2.putText(canvas, label, origin, _FONT, scale, (0, 0, 0), pen, cv2.LINE_AA)
    return canvas


def save_photo(path: Path, pixels: Pixels, faces: Sequence[Face]) -> None:
    path.write_bytes(cv2.imencode(path.suffix, annotate(pixels, faces))[1].tobytes())


class AnnotatedVideo(Output):
    def __init__(self, path: Path, source: Source) -> None:
        if path.suffix.lower() not in _CODECS:
            raise UsageError(f"--save needs a file name that ends in one of {', '.join(_CODECS)}.")
        if path.exists() and Path(source.label).exists() and path.samefile(source.label):
            raise UsageError(f"--save would overwrite {path}, which is being read. Choose another name.")
        if not os.access(path.parent, os.W_OK):
            raise FacerunError(f"Cannot write in {path.parent}. Create the folder, or choose another place for --save.")
        self._path, self._source = path, source
        self._writer: cv2.VideoWriter | None = None
        self._size_wh, self._written, self._written_to_s = (0, 0), 0, float("-inf")

    def show(self, frame: Frame, faces: Sequence[Face]) -> None:
        copies = self._copies(frame.time_s) if self._source.live else 1
        if not copies:
            return
        canvas = annotate(frame.bgr(), faces)
        self._writer = self._writer or self._open(canvas)
        if canvas.shape[1::-1] != self._size_wh:  # A camera can come back with another size.
            canvas = cv2.resize(canvas, self._size_wh)
        for _ in range(copies):
            self._writer.write(canvas)
        self._written += copies

    def close(self) -> None:
        if not self._writer:
            return
        self._writer.release()
        # OpenCV does not report a failed write.
        saved = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG)
        if saved.get(cv2.CAP_PROP_FRAME_COUNT) < 0.99 * self._written - 1 or not saved.isOpened():
            raise FacerunError(f"{self._path} was not written in full. Free some space on its disk.")

    def _copies(self, time_s: float) -> int:
        """Repeat or drop a camera's frame so that the file plays at true speed. Time spent offline is left out."""
        if time_s - self._written_to_s > 2:
            self._written_to_s = time_s - 1 / self._source.fps
        copies = max(0, round((time_s - self._written_to_s) * self._source.fps))
        self._written_to_s += copies / self._source.fps
        return copies

    def _open(self, canvas: Pixels) -> cv2.VideoWriter:
        self._size_wh = (canvas.shape[1], canvas.shape[0])
        codec = cv2.VideoWriter.fourcc(*_CODECS[self._path.suffix.lower()])
        writer = cv2.VideoWriter(str(self._path.absolute()), cv2.CAP_FFMPEG, codec, self._source.fps, self._size_wh)
        if not writer.isOpened():
            raise FacerunError(f"Cannot write {self._path}. Check its permissions and the free space.")
        return writer
