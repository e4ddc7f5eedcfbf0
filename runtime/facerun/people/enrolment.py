"""Enrolling a person on the device, from photos or from frames."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.errors import FacerunError
from facerun.model.embedder import Embedder
from facerun.model.folder import check_writable
from facerun.model.matcher import Matcher
from facerun.model.model import Model
from facerun.people.household import add_samples, model_or_base
from facerun.people.names import clean_name
from facerun.people.screening import AGREES, Candidate, Screener, UnusablePhotoError, choose_faces, odd_ones_out

VIEWS = 5  # taken from a video
VIEW_GAP_S = 0.1
POOL = 200  # views held at once, so that a long video costs no more memory than a short one


@dataclass(frozen=True, slots=True)
class Enrolment:
    name: str | None  # None for "nobody known"
    added: int
    skipped: list[tuple[str, str]] = field(default_factory=list)  # photo and reason
    warnings: list[str] = field(default_factory=list)


def enroll_photos(
    folder: Path, name: str | None, sources: Iterable[Path | IO[bytes]], *, cropped: bool = False
) -> Enrolment:
    """Add a person's photos to a model folder, which is made if there is none."""
    name, model = _prepared(folder, name)
    screener = Screener(model.recipe.chip, cropped=cropped)
    photos: list[tuple[str, list[Candidate]]] = []
    skipped: list[tuple[str, str]] = []
    for number, source in enumerate(sources, 1):
        label = str(source) if isinstance(source, Path) else getattr(source, "name", f"photo {number}")
        try:
            photos.append((label, screener.candidates(source)))
        except UnusablePhotoError as error:
            skipped.append((label, str(error)))
    chosen = list(zip((label for label, _ in photos), choose_faces([faces for _, faces in photos]), strict=True))
    skipped += [(label, face) for label, face in chosen if isinstance(face, str)]
    kept = [(label, face) for label, face in chosen if not isinstance(face, str)]
    if not kept:
        reasons = "; ".join(f"{label}: {reason}" for label, reason in skipped[:3]) or "none was given"
        raise FacerunError(f"No usable photo ({reasons}). Use clear photos of one face.")
    for index in reversed(odd_ones_out(np.array([face.signature for _, face in kept]))):
        skipped.append(
            (kept.pop(index)[0], "it does not look like the other photos; if it is them, enrol it on its own")
        )
    return _enrolled(folder, model, name, [face for _, face in kept], skipped)


def enroll_frames(folder: Path, name: str | None, frames: Iterable[tuple[Pixels, float]]) -> Enrolment:
    """Add a few sharp and varied views of the one person in a run of frames, each with its time in seconds."""
    name, model = _prepared(folder, name)
    screener = Screener(model.recipe.chip, cropped=False)
    pool: list[Candidate] = []
    crowded, gap_s, taken_s = 0, VIEW_GAP_S, -np.inf
    for frame, time_s in frames:
        if time_s - taken_s >= gap_s:
            taken_s, faces = time_s, screener.faces_in(frame)
            crowded += len(faces) > 1
            pool += faces if len(faces) == 1 and not faces[0].reject_reason else []
            if len(pool) >= POOL:
                pool, gap_s = pool[::2], 2 * gap_s
    if not pool:
        cause = "More than one face was in view" if crowded else "No clear face was in view"
        raise FacerunError(f"{cause}. Face the camera alone, near it and in good light.")
    signatures = np.array([face.signature for face in pool])
    cosines = signatures @ signatures.T
    # Views of one person by one camera are far more alike than photos from an album.
    typical = cosines[np.median(cosines, axis=1).argmax()]
    same = np.flatnonzero(typical > max(AGREES, 0.7 * np.percentile(typical, 75)))
    if np.mean(typical < AGREES) > 0.35:
        raise FacerunError("The frames seem to show more than one person. Use a clip of this person alone.")
    return _enrolled(folder, model, name, _varied([pool[index] for index in same]), [])


def _varied(views: list[Candidate]) -> list[Candidate]:
    """Of the better half, return the best view and then, each time, the one least like those taken."""
    views = sorted(views, key=lambda view: -view.quality)[: max(VIEWS, len(views) // 2)]
    taken = [views.pop(0)]
    while views and len(taken) < VIEWS:
        similarities = [max(float(view.signature @ other.signature) for other in taken) for view in views]
        taken.append(views.pop(int(np.argmin(similarities))))
    return taken


def _prepared(folder: Path, name: str | None) -> tuple[str | None, Model]:
    name = None if name is None else clean_name(name)
    check_writable(folder)
    return name, model_or_base(folder)


def _enrolled(
    folder: Path, model: Model, name: str | None, faces: list[Candidate], skipped: list[tuple[str, str]]
) -> Enrolment:
    embedder, matcher = Embedder(model), Matcher(model)
    samples: list[Floats] = [sample for face in faces if len(sample := embedder(face.chip))]
    taken_for = {matcher.match(matcher.distances(sample)).name for sample in samples} - {name, None}
    warnings = [
        f"This face also passes for {other}. If they are one person, use that name." for other in taken_for if name
    ]
    return Enrolment(name, add_samples(folder, name, samples, model.space), skipped, warnings)
