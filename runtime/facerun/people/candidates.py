"""The faces of a photo, each with all that screening and enrolling it will need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import shipped
from facerun.model.embedder import Embedder
from facerun.model.folder import read_model
from facerun.model.model import DEFAULT_PIPELINE, Model
from facerun.model.roster import id_of
from facerun.sources.photos import UnreadablePhotoError, read_photo
from facerun.vision.align import ChipGeometry
from facerun.vision.crop import crop_of, from_jpeg, to_jpeg, view_in
from facerun.vision.detect import FOUND, Detector
from facerun.vision.view import View, grade, view_of, view_of_crop

BACKGROUND = 0.3  # A face under this share of the largest one's height is a passer-by's.
MAYBE = FOUND - 1.5  # A score that is too low to enrol a face, and too high to be sure that nobody is there.


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    chip: Pixels  # for the pipeline in use
    signature: Floats  # (1, components): the default pipeline's embedding, which does the screening for any other
    reject_reason: str | None
    quality: float
    crop: bytes


@dataclass(frozen=True, slots=True, eq=False)
class Sighted:
    """One photo."""

    faces: tuple[Candidate, ...] = ()  # largest first
    heads: int = 1  # in the foreground, counting those that are too unsure to be among `faces`
    digest: str = ""  # of its pixels, if it could be read
    problem: str | None = None  # why it has no face, in words that follow a file name


class FaceReader:
    def __init__(self, geometry: ChipGeometry, *, cropped: bool = False, min_face: float | None = None) -> None:
        self._detector = Detector(min_score=MAYBE)
        self._geometry, self._cropped, self._min_face = geometry, cropped, min_face

    def photo(self, source: Path | IO[bytes]) -> Sighted:
        try:
            photo = read_photo(source, self._min_face)
        except UnreadablePhotoError as error:
            return Sighted(problem=str(error))
        return self.image(photo.pixels, photo.scale)

    def image(self, image: Pixels, scale: float = 1) -> Sighted:
        digest = id_of(image[::5, ::5].tobytes())
        if self._cropped:
            whole = partial(view_of_crop, image, detector=self._detector)
            return Sighted((self._candidate(whole, to_jpeg(crop_of(image, None))),), 1, digest)
        heads = self._detector.detect(image, self._min_face and self._min_face / scale)
        if not (sure := [face for face in heads if face.score >= FOUND]):
            return Sighted(digest=digest, problem="no face found")
        faces = (self._candidate(partial(view_of, image, face), to_jpeg(crop_of(image, face.rbox))) for face in sure)
        return Sighted(tuple(faces), sum(head.rbox.size >= BACKGROUND * sure[0].rbox.size for head in heads), digest)

    def crop(self, jpeg: bytes | None, *, cropped: bool = False) -> Sighted:
        """Read a crop that was kept of a sample or of a visit."""
        if jpeg is None or (pixels := from_jpeg(jpeg)) is None:
            return Sighted(problem="no crop of it was kept")
        view_for = partial(view_in, pixels, detector=self._detector, cropped=cropped)
        return Sighted((self._candidate(view_for, jpeg),), 1, id_of(jpeg))

    def _candidate(self, view_for: Callable[[ChipGeometry], View], crop: bytes) -> Candidate:
        embedder = reference()[1]
        plain = view_for(embedder.geometry)
        (sample,) = embedder.samples([plain])
        view = plain if self._geometry == embedder.geometry else view_for(self._geometry)
        reason = (None if view is plain else grade(view)[1]) or sample.reject_reason
        return Candidate(view.chip, sample.embedding, reason, sample.quality, crop)


@cache
def reference() -> tuple[Model, Embedder]:
    """The default pipeline, with nobody in it."""
    model = read_model(shipped(DEFAULT_PIPELINE))
    return model, Embedder(model)


def embedding_for(model: Model) -> Callable[[Candidate], Floats]:
    if model.space == reference()[0].space:
        return lambda face: face.signature
    embedder = Embedder(model)
    return lambda face: embedder(face.chip)
