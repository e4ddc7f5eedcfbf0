"""Enrolling a person on the device: from photos, from frames, or from the crops of a visit."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO, NamedTuple

import numpy as np

from facerun.classifiers.gallery import STRANGER
from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats, Pixels
from facerun.core.errors import FacerunError
from facerun.core.names import name_key
from facerun.model.folder import check_writable, has_model
from facerun.model.household import Household, household_or_base, update_household
from facerun.model.matcher import Matcher
from facerun.model.roster import Entry, id_of, now_ms
from facerun.people.candidates import Candidate, FaceReader, Sighted, embedding_for
from facerun.people.changes import fit_name
from facerun.people.screening import Known, Screening, screen

VIEWS = 5  # taken from a video
VIEW_GAP_S = 0.1
POOL = 200  # views held at once, so that a long video costs no more memory than a short one
CLIP_MAJORITY = 0.65
FAR = 1.17  # in thresholds: how far another pipeline puts most strangers, and few of a person's own photos


class Fate(NamedTuple):
    source: str
    sample: str | None  # its id, if it was enrolled
    reason: str | None  # why it was not
    twin: str | None = None  # the id that it has, if it was enrolled before


@dataclass(frozen=True, slots=True)
class Enrolment:
    name: str | None  # None for "nobody known"
    fates: list[Fate]
    warnings: list[str] = field(default_factory=list)

    @property
    def added(self) -> int:
        return sum(fate.sample is not None for fate in self.fates)

    @property
    def skipped(self) -> list[tuple[str, str]]:
        """Each photo that was left out, and why."""
        return [(fate.source, fate.reason) for fate in self.fates if fate.reason]


class RefusedError(FacerunError):
    """Nothing was saved."""

    def __init__(self, cause: str, fates: Sequence[Fate], *, forcible: bool) -> None:
        super().__init__(f"{cause}. Nothing was saved" + ("; --force insists." if forcible else "."))
        self.cause, self.fates, self.forcible = f"{cause}.", fates, forcible


@dataclass(frozen=True, slots=True)
class _Request:
    folder: Path
    name: str
    household: Household  # as it was before the slow work
    had_model: bool
    force: bool
    keep_crops: bool
    cropped: bool = False

    @classmethod
    def of(cls, folder: Path, name: str | None, force: bool, keep_crops: bool, cropped: bool = False) -> "_Request":
        check_writable(folder)
        household = household_or_base(folder)
        return cls(folder, fit_name(household.roster, name), household, has_model(folder), force, keep_crops, cropped)


def enroll_photos(
    folder: Path,
    name: str | None,
    sources: Iterable[Path | IO[bytes]],
    *,
    cropped: bool = False,
    force: bool = False,
    keep_crops: bool = True,
    min_face: float | None = None,
) -> Enrolment:
    """Add a person's photos to a model folder, which is made if there is none."""
    request = _Request.of(folder, name, force, keep_crops, cropped)
    reader = FaceReader(request.household.model.recipe.chip, cropped=cropped, min_face=min_face)
    labels, photos = [], []
    for number, source in enumerate(sources, 1):
        labels.append(str(source if isinstance(source, Path) else getattr(source, "name", f"photo {number}")))
        photos.append(reader.photo(source))
    return _enrolled(request, labels, photos, [sample_id(request.name, photo) for photo in photos])


def enroll_frames(
    folder: Path,
    name: str | None,
    frames: Iterable[tuple[Pixels, float]],
    *,
    source: str = "video",
    force: bool = False,
    keep_crops: bool = True,
    min_face: float | None = None,
) -> Enrolment:
    """Add a few sharp and varied views of the one person in a run of frames, each with its time in seconds."""
    request = _Request.of(folder, name, force, keep_crops)
    reader = FaceReader(request.household.model.recipe.chip, min_face=min_face)
    pool: list[Sighted] = []
    crowded, gap_s, taken_s = False, VIEW_GAP_S, -np.inf
    for frame, time_s in frames:
        if time_s - taken_s >= gap_s:
            taken_s, seen = time_s, reader.image(frame)
            crowded |= seen.heads > 1
            if seen.faces and seen.heads == 1 and not seen.faces[0].reject_reason:
                pool.append(replace(seen, faces=seen.faces[:1]))
            if len(pool) >= POOL:
                pool, gap_s = pool[::2], 2 * gap_s
    if not pool:
        cause = "More than one face was in view" if crowded else "No clear face was in view"
        raise RefusedError(f"{cause}. Face the camera alone, near it and in good light", [], forcible=False)
    screening = screen(pool, Known({}), None, majority=0 if force else CLIP_MAJORITY)
    if screening.refusal and not force:
        raise RefusedError("The frames show more than one person. Use a clip of this one alone", [], forcible=True)
    views = _varied([seen for seen, fate in zip(pool, screening.fates, strict=True) if fate in seen.faces] or pool[:1])
    return _enrolled(request, [source] * len(views), views, [sample_id(request.name, view) for view in views])


def enroll_crops(
    folder: Path,
    name: str | None,
    crops: Sequence[bytes],
    *,
    source: str,
    taken_for: str | None = None,
    force: bool = False,
    keep_crops: bool = True,
) -> Enrolment:
    """Add a visit's views, or move them if they were added before. `taken_for` is the name it wrongly had."""
    request = _Request.of(folder, name, force, keep_crops)
    views = list(map(FaceReader(request.household.model.recipe.chip).crop, crops))
    return _enrolled(request, [source] * len(views), views, [view.digest for view in views], taken_for)


def sample_id(name: str, photo: Sighted) -> str:
    """One photo under one name is one sample on every device, so a merge neither doubles it nor brings it back."""
    return id_of(name_key(name), photo.digest)


def _varied(views: list[Sighted]) -> list[Sighted]:
    """Of the better half, return the best view and then, each time, the one least like those taken."""
    views = sorted(views, key=lambda view: -view.faces[0].quality)[: max(VIEWS, len(views) // 2)]
    signatures, taken = unit(np.concatenate([view.faces[0].signature for view in views])), [0]
    while len(taken) < min(VIEWS, len(views)):
        taken.append(int((signatures @ signatures[taken].T).max(axis=1).argmin()))
    return [views[at] for at in dict.fromkeys(taken)]


def _enrolled(
    request: _Request, labels: list[str], photos: list[Sighted], ids: list[str], taken_for: str | None = None
) -> Enrolment:
    name, model, embed = request.name, request.household.model, embedding_for(request.household.model)
    others = request.household
    if taken_for is not None:  # Under the wrong name, these very views would speak against the right one.
        wrong = others.roster.samples_of(others.roster.called(taken_for)) if taken_for != name else []
        others = replace(others, roster=others.roster.only(others.roster.samples.keys() - {*ids, *wrong}))
    known = Known.of(others)
    screening = screen(photos, known, name or None, force=request.force)
    faces = {id: face for id, face in zip(ids, screening.fates, strict=True) if isinstance(face, Candidate)}
    embeddings = {id: rows for id, face in faces.items() if len(rows := embed(face))}

    twins: dict[str, str] = {}

    def fates(saved: Container[str], otherwise: str) -> list[Fate]:
        reasons = (
            face if isinstance(face, str) else None if id in saved else otherwise
            for id, face in zip(ids, screening.fates, strict=True)
        )
        return [
            Fate(label, None if reason else id, reason, twins.get(id))
            for label, id, reason in zip(labels, ids, reasons, strict=True)
        ]

    objection = screening.refusal or _objection(others, known, name, screening, list(embeddings.values()))
    if objection and not request.force:
        raise RefusedError(objection, fates((), "nothing was saved"), forcible=True)
    if not embeddings:
        unusable = fates((), "the face has no keypoint")
        reasons = "; ".join(f"{fate.source}: {fate.reason}" for fate in unusable[:3]) or "none was given"
        raise RefusedError(f"No usable photo ({reasons}). Use clear photos of one face", unusable, forcible=False)
    added: dict[str, Entry] = {}

    def change() -> Household:
        household = household_or_base(request.folder)
        if household.model.space != model.space or (request.had_model and not has_model(request.folder)):
            raise FacerunError(f"The model in {request.folder} was replaced or moved meanwhile. Enrol again.")
        roster, now = household.roster, now_ms()
        theirs = roster.samples_of(roster.called(name))
        for number, (id, label) in enumerate(zip(ids, labels, strict=True)):
            if id not in embeddings or id in added:
                continue
            twin = id if id in theirs else _twin(household, theirs, embeddings[id])
            if twin and (household.has_crop(twin) or not request.keep_crops):
                twins[id] = twin
                continue
            roster = roster.without([twin]) if twin and twin != id else roster  # This time it gets its crop.
            added[id] = Entry(0, now + number, "", PurePath(label).name, request.cropped)
        return replace(
            household,
            roster=roster.with_albums({name: added}),
            embeddings={**household.embeddings, **{id: embeddings[id] for id in added}},
            crops={**household.crops, **{id: faces[id].crop for id in added if request.keep_crops}},
        )

    update_household(request.folder, change)
    return Enrolment(name or None, fates(added, "it is enrolled already"), [f"{objection}."] if objection else [])


def _objection(household: Household, known: Known, name: str, screening: Screening, new: list[Floats]) -> str | None:
    """People who have no crops cannot be screened against, so there the model's own pipeline has a say."""
    other, names = screening.lookalike, set(household.roster.names.values())
    if new and names - known.albums.keys() - {STRANGER}:
        matcher = Matcher(replace(household.model, gallery=household.gallery()))
        match = matcher.match(distances := np.median([matcher.distances(rows) for rows in new], axis=0))
        other = other or (match.name if match.name != name and match.name not in known.albums else None)
        if name and name in names - known.albums.keys() and not other:
            is_far = distances[matcher.names.index(name)] > FAR * matcher.threshold
            if match.nearest != name if household.model.fitted_on_household else is_far:
                return f"This does not look like {name}, who is enrolled already"
    if other:
        return f"This looks like {other}, who is enrolled already" + (". If it is them, use that name" if name else "")
    return None


def _twin(household: Household, samples: list[str], rows: Floats) -> str | None:
    """Return the sample that is this photo under another id. Two machines embed it alike, but not to the bit."""
    alike = (id for id in samples if household.embeddings[id].shape == rows.shape)
    return next(
        (id for id in alike if np.linalg.norm(household.embeddings[id] - rows) <= 0.05 * np.linalg.norm(rows)), None
    )
