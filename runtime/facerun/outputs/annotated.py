"""Photos and videos with boxes and names drawn on."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from io import BufferedWriter, FileIO
from pathlib import Path

import cv2

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError, UsageError
from facerun.core.files import create_beside
from facerun.core.results import Face
from facerun.outputs.base import Output
from facerun.outputs.lettering import lettering
from facerun.outputs.recorder import FORMATS, Recorder
from facerun.sources.frames import Frame, Source
from facerun.vision.geometry import to_bgr

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
_NAMED_BGR, _STRANGER_BGR = (120, 210, 70), (60, 180, 250)
log = logging.getLogger(__name__)


def annotate(pixels: Pixels, faces: Sequence[Face]) -> Pixels:
    """Return a BGR copy with the faces marked."""
    canvas = to_bgr(pixels).copy()
    scale = max(0.4, max(canvas.shape) / 1100)
    pen = max(1, round(2 * scale))
    for face in faces:
        x, y, width, height = face.box
        label, colour = (face.name, _NAMED_BGR) if face.name else ("stranger", _STRANGER_BGR)
        ink = lettering(label, scale, pen)[: len(canvas), : canvas.shape[1], None]
        left, top = max(0, min(x - pen, canvas.shape[1] - ink.shape[1])), max(0, y - len(ink))
        cv2.rectangle(canvas, (x, y), (x + width, y + height), colour, pen + 1)
        canvas[top : top + len(ink), left : left + ink.shape[1]] = (1 - ink / 255) * colour
    return canvas


def save_photo(path: Path, pixels: Pixels, faces: Sequence[Face]) -> None:
    with _created(path) as file, BufferedWriter(file) as whole:
        whole.write(cv2.imencode(path.suffix, annotate(pixels, faces))[1].tobytes())


def _created(path: Path) -> FileIO:
    file = create_beside(path)
    if file.name != path:
        log.warning("%s exists and is kept, so this one is %s.", path, file.name)
    return file


class AnnotatedVideos(Output):
    def __init__(self, path: Path, sources: Mapping[str, Source]) -> None:
        """Several cameras get a file each, such as door-front.mp4."""
        self._videos = {}
        for name, source in sources.items():
            suffix = "-" + re.sub(r"[^\w-]+", "_", name) if len(sources) > 1 else ""
            self._videos[name] = _AnnotatedVideo(path.with_name(path.stem + suffix + path.suffix), source)

    def show(self, camera: str, frame: Frame, faces: Sequence[Face]) -> None:
        self._videos[camera].show(frame, faces)

    def close(self) -> None:
        with ExitStack() as stack:
            for video in self._videos.values():
                stack.callback(video.close)


class _AnnotatedVideo:
    def __init__(self, path: Path, source: Source) -> None:
        if path.suffix.lower() not in FORMATS:
            raise UsageError(f"--save needs a file name that ends in one of {', '.join(FORMATS)}.")
        if not source.live and path.resolve() == Path(source.label).resolve():
            raise UsageError(f"--save would overwrite {path}, which is being read. Choose another name.")
        if not os.access(path.parent, os.W_OK):
            raise FacerunError(f"Cannot write in {path.parent}. Create the folder, or choose another place for --save.")
        self._path, self._source, self._written_to_s = path, source, float("-inf")
        self._recorder: Recorder | None = None

    def show(self, frame: Frame, faces: Sequence[Face]) -> None:
        copies = self._copies(frame.time_s) if self._source.live else 1
        if not copies:
            return
        canvas = annotate(frame.bgr(), faces)
        size_wh = canvas.shape[1], len(canvas)
        self._recorder = self._recorder or Recorder(_created(self._path), self._source.fps, size_wh)
        if size_wh != self._recorder.size_wh:  # A camera can come back with another size.
            canvas = cv2.resize(canvas, self._recorder.size_wh)
        for _ in range(copies):
            self._recorder.write(canvas)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def _copies(self, time_s: float) -> int:
        """Repeat or drop a camera's frame so that the file plays at true speed. Time spent offline is left out."""
        if time_s - self._written_to_s > 2:
            self._written_to_s = time_s - 1 / self._source.fps
        copies = max(0, round((time_s - self._written_to_s) * self._source.fps))
        self._written_to_s += copies / self._source.fps
        return copies
