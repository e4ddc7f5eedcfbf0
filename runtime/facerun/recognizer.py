"""The Python interface: faces in a photo, and arrivals in a video."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError, UsageError
from facerun.core.files import default_model_folder
from facerun.core.results import Event, Face
from facerun.core.stages import stage
from facerun.model.examined import Examined
from facerun.model.loaded import WatchedModel
from facerun.video.areas import Area, Areas
from facerun.video.tracker import Tracker
from facerun.video.watcher import Watcher
from facerun.vision.detect import Detection, Detector
from facerun.vision.geometry import to_grey
from facerun.vision.view import view_of_crop

MIN_MIN_FACE = 10
SMALL_FRAME = 800 * 600 * 3


class Recognizer:
    def __init__(self, folder: Path, threads: int, min_face: float | None, *, may_be_absent: bool = False) -> None:
        cv2.setNumThreads(threads)
        threadpool_limits(threads, user_api="blas")
        self.model, self._min_face = WatchedModel(folder, threads, may_be_absent=may_be_absent), min_face
        # By default the finder's image is so small that waking a second thread costs more than it saves.
        self.detector = Detector(threads if min_face else 1)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str] | None = None, threads: int = 1, *, min_face: float | None = None
    ) -> "Recognizer":
        """Open a model folder, by default the one that the commands use.

        `threads` also caps OpenCV and NumPy, whose pools belong to the whole process. `min_face` is the
        height in pixels of the smallest face to look for, by default 40 on video; see `default_min_face`.
        """
        if threads < 1:
            raise UsageError(f"The number of threads must be 1 or more, not {threads}.")
        if min_face is not None and not min_face >= MIN_MIN_FACE:
            raise UsageError(f"The smallest face must be {MIN_MIN_FACE} pixels or more, not {min_face}.")
        return cls(default_model_folder() if folder is None else Path(folder).expanduser(), threads, min_face)

    @property
    def people(self) -> dict[str, int]:
        """The number of photos of each enrolled person."""
        return dict(self.model.current.people)

    @property
    def threshold(self) -> float:
        return self.model.current.matcher.threshold

    @property
    def space(self) -> str:
        return self.model.current.space

    @property
    def needs_colour(self) -> bool:
        return self.model.current.embedder.geometry.colour

    def refresh(self) -> bool:
        """Take up a changed model folder and return True. If it is damaged, raise once and keep the model in hand."""
        return self.model.refresh()

    def identify(self, image: Pixels, *, cropped: bool = False) -> list[Face]:
        """Return the faces in a uint8 BGR or grey image, largest first. `cropped` says that it is exactly one face."""
        return [one.face for one in self._examine(_checked(image), 1.0, cropped)]

    def identify_photo(self, source: str | os.PathLike[str] | IO[bytes], *, cropped: bool = False) -> list[Face]:
        """As `identify`, for a file in any photo format. Boxes are in pixels of the upright photo."""
        return [
            one.face
            for one in self.examine(Path(source) if isinstance(source, str | os.PathLike) else source, cropped=cropped)
        ]

    def examine(self, source: Path | IO[bytes], *, cropped: bool = False) -> list[Examined]:
        from facerun.sources.photos import read_photo  # Video does not need Pillow.

        photo = read_photo(source, self._min_face, grey=not self.needs_colour)
        return self._examine(photo.pixels, photo.scale, cropped)

    def watcher(self, *, zones: Iterable[Area] = (), ignore: Iterable[Area] = (), still_faces: bool = False) -> Watcher:
        """Return a new follower of one video, for callers that have their own clock.

        Areas are x, y, width and height as shares of the picture. A face that never moves is taken for a portrait,
        and arrives only with `still_faces`.
        """
        areas = Areas(*(tuple((x, y, width, height) for x, y, width, height in some) for some in (zones, ignore)))
        return Watcher(Tracker(self.detector, self._min_face, areas, still_faces=still_faces), self.model)

    def watch(self, frames: Iterable[Pixels], fps: float = 30, **options: Any) -> Iterator[Event]:
        """Yield who arrives and leaves in a run of uint8 BGR or grey frames, with the options of `watcher`."""
        if not fps > 0:
            raise UsageError(f"The frame rate must be above 0, not {fps}.")
        watcher = self.watcher(**options)
        for index, frame in enumerate(frames):
            self.model.poll(index / fps)
            yield from watcher.update(_checked(frame), index / fps, index)
        yield from watcher.close()

    def _examine(self, image: Pixels, scale: float, cropped: bool) -> list[Examined]:
        embedder, matcher = (model := self.model.current).embedder, model.matcher
        if image.size <= SMALL_FRAME and not embedder.geometry.colour:
            image = to_grey(image)  # Once costs less than each stage converting its own part.
        found: Sequence[Detection | None]
        if cropped:
            found, views = [None], [view_of_crop(image, embedder.geometry, self.detector)]
            boxes = [(0, 0, round(image.shape[1] * scale), round(image.shape[0] * scale))]
        else:
            with stage("detect"):
                found = detections = self.detector.detect(image, self._min_face and self._min_face / scale)
            views = [embedder.view(image, face) for face in detections]
            boxes = [face.box(image.shape, scale) for face in detections]
        faces = []
        for sample, box, detection in zip(embedder.samples(views), boxes, found, strict=True):
            match = matcher.match(distances := matcher.distances(sample.embedding, usable=sample.usable))
            face = Face(match.name, match.nearest, match.distance, box)
            faces.append(Examined(face, sample, distances, matcher, detection, scale))
        return sorted(faces, key=lambda one: -one.face.box[2] * one.face.box[3])


def _checked(image: Pixels) -> Pixels:
    if not isinstance(image, np.ndarray):
        raise FacerunError(f"Expected an image array, got {type(image).__name__}. For a file, use identify_photo.")
    if image.dtype != np.uint8 or not image.size or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise FacerunError(f"Expected a uint8 BGR or grey image, got {image.dtype} of shape {image.shape}.")
    if image.shape[2:] == (4,):
        return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)
    return image[..., 0] if image.shape[2:] == (1,) else image
