"""Choosing which face of each photo to enrol, and which photos to leave out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO

import numpy as np

from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats, Pixels
from facerun.core.network import shipped
from facerun.model.embedder import Embedder
from facerun.model.folder import read_model
from facerun.model.model import DEFAULT_PIPELINE
from facerun.sources.photos import UnreadablePhotoError, read_photo
from facerun.vision.align import ChipGeometry
from facerun.vision.detect import Detector
from facerun.vision.view import View, grade, view_of, view_of_crop

# Cosines between the default pipeline's embeddings, which do the screening whatever is being trained.
AGREES = 0.25  # with the person's other photos; few strangers reach it
STRANGERS_AGREE = 0.17  # Above this an odd photo is more likely the person in another light, which is worth having.
LEAD = 0.12  # over the next face in the same photo
BACKGROUND = 0.3  # A face under this share of the largest one's height is a passer-by's.


class UnusablePhotoError(Exception):
    """The message says why, in words that follow a file name."""


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    chip: Pixels  # for the pipeline being trained
    signature: Floats  # unit embedding of the default pipeline
    reject_reason: str | None
    quality: float


class Screener:
    def __init__(self, geometry: ChipGeometry, *, cropped: bool) -> None:
        self.detector = Detector()
        self._geometry, self._cropped = geometry, cropped

    def candidates(self, source: Path | IO[bytes]) -> list[Candidate]:
        """Return the faces of a photo, largest first."""
        try:
            image = read_photo(source).pixels
        except UnreadablePhotoError as error:
            raise UnusablePhotoError(str(error)) from None
        if self._cropped:
            return [self._candidate(lambda geometry: view_of_crop(image, geometry, self.detector))]
        if faces := self.faces_in(image):
            return faces
        raise UnusablePhotoError("no face found")

    def faces_in(self, image: Pixels) -> list[Candidate]:
        faces = self.detector.detect(image)
        near = [face for face in faces if face.rbox.size >= BACKGROUND * faces[0].rbox.size]
        return [self._candidate(partial(view_of, image, face)) for face in near]

    def _candidate(self, view_for: Callable[[ChipGeometry], View]) -> Candidate:
        reference = _reference()
        plain = view_for(reference.geometry)
        (sample,) = reference.samples([plain])
        view = plain if self._geometry == reference.geometry else view_for(self._geometry)
        reason = (None if view is plain else grade(view)[1]) or sample.reject_reason
        return Candidate(view.chip, unit(sample.embedding[0]), reason, sample.quality)


@cache
def _reference() -> Embedder:
    return Embedder(read_model(shipped(DEFAULT_PIPELINE)))


def choose_faces(photos: list[list[Candidate]]) -> list[Candidate | str]:
    """Return, for each of one person's photos, their face or the reason to skip it."""
    alone = [faces[0].signature for faces in photos if len(faces) == 1 and not faces[0].reject_reason]
    centre = unit(np.mean(alone, axis=0)) if alone else None
    chosen: list[Candidate | str] = []
    for faces in photos:
        best = 0
        if len(faces) > 1:
            signatures = np.array([face.signature for face in faces])
            if centre is None:
                scores = _recurrence(signatures, [other for other in photos if other is not faces])
            else:
                scores = signatures @ centre
            second, best = np.argsort(scores)[-2:].tolist()
            rival = scores[best] - LEAD if alone else min(AGREES, scores[best] - LEAD)  # Couples recur together.
            if scores[best] < AGREES or scores[second] > rival:
                chosen.append(f"{len(faces)} faces, and the other photos do not tell which is theirs; crop it")
                continue
        chosen.append(faces[best].reject_reason or faces[best])
    return chosen


def _recurrence(signatures: Floats, others: list[list[Candidate]]) -> Floats:
    """With no photo of the person alone, they are the one face that turns up in the other photos too."""
    matches = [(signatures @ np.array([face.signature for face in faces]).T).max(axis=1) for faces in others]
    return np.mean(matches, axis=0) if matches else np.zeros(len(signatures))


def odd_ones_out(signatures: Floats, under: float = STRANGERS_AGREE) -> list[int]:
    """Return the photos of one person that are far less like the rest than the rest are like each other."""
    if len(signatures) < 3:
        return []
    agreement = np.sum(signatures * unit(signatures.sum(axis=0) - signatures), axis=1)
    return np.flatnonzero(agreement < min(0.4 * np.median(agreement), under)).tolist()
