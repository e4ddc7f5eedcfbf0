"""From a folder of photos, one subfolder a person, to chips with names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError
from facerun.core.names import clean_name, is_reserved, name_key
from facerun.model.folder import crop_path
from facerun.model.household import Household
from facerun.people.candidates import Candidate, FaceReader
from facerun.people.enrolment import sample_id
from facerun.people.screening import Known, screen
from facerun.sources.photos import UnreadablePhotoError, list_photos, read_photo, visible_entries
from facerun.vision.align import ChipGeometry
from facerun.vision.detect import Detection, Detector
from facerun.vision.view import view_of, view_of_crop

CONTACT_SHEET, UNNAMED = "contact-sheet.jpg", "unnamed-"  # what `sort` leaves in a folder
FRAMING_PHOTOS = 30
MAX_WORKERS = 4  # Each holds one decoded photo.
Result = TypeVar("Result")


class Origin(NamedTuple):
    """What is stored of a screened photo."""

    sample: str  # its id
    face: Candidate


@dataclass(slots=True)
class PhotoSet:
    geometry: ChipGeometry
    chips: list[Pixels] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    origins: dict[Path, Origin] = field(default_factory=dict)
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, path: Path, chip: Pixels) -> None:
        self.chips.append(chip)
        self.names.append(name)
        self.paths.append(path)

    def add_face(self, name: str, path: Path, sample: str, face: Candidate) -> None:
        self.origins[path] = Origin(sample, face)
        self.add(name, path, face.chip)

    def warn_of_missing(self, expected: Iterable[str]) -> None:
        missing = sorted(set(expected) - set(self.names))
        self.warnings += [f"{name} has no usable photo and is left out." for name in missing]


def load_people(
    folder: Path, geometry: ChipGeometry, *, cropped: bool, screen: bool = True, force: bool = False
) -> PhotoSet:
    """Read everyone's photos. Without `screen`, as benchmarks want, each gives its central face however poor."""
    photos = PhotoSet(geometry)
    albums = _albums(folder, photos)
    paths = [path for album in albums.values() for path in album]
    if cropped and not geometry.realign:
        photos.geometry = _framed_like(paths, geometry)
    if screen:
        _add_screened(albums, photos, cropped, force)
    else:
        _add_central([(name, path) for name, album in albums.items() for path in album], photos, cropped)
    if not photos.chips:
        example = f" (such as {photos.skipped[0][0]}: {photos.skipped[0][1]})" if photos.skipped else ""
        advice = " ".join(photos.warnings) or "It needs one folder a person, with photos of their face."
        raise FacerunError(f"No usable photo in {folder}{example}. {advice}")
    photos.warn_of_missing(albums)
    return photos


def load_crops(folder: Path, household: Household, geometry: ChipGeometry) -> PhotoSet:
    """Read the crops that a model folder keeps of its people. They were screened when they were enrolled."""
    photos, roster = PhotoSet(replace(geometry, realign=True)), household.roster
    reader = FaceReader(photos.geometry)
    for name, album in roster.albums:
        for id in album if name else ():
            for face in reader.crop(household.crop(id), cropped=roster.samples[id].cropped).faces:
                photos.add_face(name, crop_path(folder, id), id, face)
    if not photos.chips:
        raise FacerunError(f"{folder} keeps no crop of anyone. Enrol them there again, or train on their photos.")
    return photos


def load_unlabelled(folder: Path, geometry: ChipGeometry, *, cropped: bool) -> PhotoSet:
    """Read every clear face under a folder."""
    photos, paths = PhotoSet(geometry), list(list_photos([existing(folder)]))
    for path, seen in zip(paths, in_parallel(FaceReader(geometry, cropped=cropped).photo, paths), strict=True):
        photos.skipped += [(path, seen.problem)] if seen.problem else []
        for number, face in enumerate(seen.faces):
            if face.reject_reason:
                photos.skipped.append((path, face.reject_reason))
            else:
                label = path.with_name(f"{path.name}, face {number + 1}") if number else path
                photos.add_face("", label, sample_id(str(number), seen), face)
    return photos


def existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise FacerunError(f"{folder} is not a folder. Give the folder that holds the photos.")
    return folder


def in_parallel(work: Callable[[Path], Result], paths: Sequence[Path]) -> Iterator[Result]:
    """Decoding, which is most of the time, lets go of the interpreter lock. So threads serve."""
    with threadpool_limits(1):
        run = Parallel(min(cpu_count(), MAX_WORKERS), prefer="threads", return_as="generator")
        results = run(delayed(work)(path) for path in paths)
        yield from tqdm(results, "Reading photos", len(paths), leave=False, unit="photo", disable=None)


def _albums(folder: Path, photos: PhotoSet) -> dict[str, list[Path]]:
    albums: dict[str, list[Path]] = {}
    spellings: dict[str, str] = {}
    entries = visible_entries(existing(folder))
    if (folder / CONTACT_SHEET).exists():
        unnamed = {entry for entry in entries if entry.name.removeprefix(UNNAMED).isdecimal() > entry.name.isdecimal()}
        entries = [entry for entry in entries if entry not in unnamed and entry.name != CONTACT_SHEET]
        if unnamed:
            photos.warnings.append(f"Left out {len(unnamed)} folders of 'facetrain sort'. Rename those that you want.")
    for entry in entries:
        if not entry.is_dir():
            photos.skipped.append((entry, "not inside a person's folder"))
            continue
        try:
            if is_reserved(name := clean_name(entry.name)):
                raise FacerunError(f"{name!r} is the word for a face with no name.")
            albums.setdefault(spellings.setdefault(name_key(name), name), []).extend(list_photos([entry]))
        except FacerunError as error:
            photos.warnings.append(f"A folder is left out. {error}")
    return albums


def _add_screened(albums: dict[str, list[Path]], photos: PhotoSet, cropped: bool, force: bool) -> None:
    """Each folder is screened by itself first, and then against what that leaves of the others."""
    paths = [path for album in albums.values() for path in album]
    found = dict(zip(paths, in_parallel(FaceReader(photos.geometry, cropped=cropped).photo, paths), strict=True))
    seen, nobody = {name: [found[path] for path in album] for name, album in albums.items()}, Known({})
    known = Known({name: screen(album, nobody, name, force=force).signatures for name, album in seen.items()})
    twins = set()
    for name, album in albums.items():
        screening = screen(seen[name], known, name, force=force, is_known=False)
        if screening.refusal:
            photos.warnings.append(f"{name}: {screening.refusal}; --force insists.")
        if screening.lookalike:
            twins.add(" and ".join(sorted((name, screening.lookalike))))
        for path, face in zip(album, screening.fates, strict=True):
            if isinstance(face, str):
                photos.skipped.append((path, face))
            else:
                photos.add_face(name, path, sample_id(name, found[path]), face)
    photos.warnings += [f"{pair} look like one person. If they are, merge their folders." for pair in sorted(twins)]


def _add_central(labelled: list[tuple[str, Path]], photos: PhotoSet, cropped: bool) -> None:
    detector = Detector()

    def read(path: Path) -> Pixels | str:
        try:
            image = read_photo(path).pixels
        except UnreadablePhotoError as error:
            return str(error)
        if cropped:
            return view_of_crop(image, photos.geometry, detector).chip
        face = central_face(image, detector)
        return view_of(image, face, photos.geometry).chip if face else "no face found"

    for (name, path), chip in zip(labelled, in_parallel(read, [path for _, path in labelled]), strict=True):
        if isinstance(chip, str):
            photos.skipped.append((path, chip))
        else:
            photos.add(name, path, chip)


def central_face(image: Pixels, detector: Detector) -> Detection | None:
    """Return the subject of a photo: the face that is fewest of its own heights from the centre."""
    centre = complex(image.shape[1], image.shape[0]) / 2
    faces = detector.detect(image)
    return min(faces, key=lambda f: (abs(complex(f.rbox.x, f.rbox.y) - centre) + 10) / f.rbox.size, default=None)


def _framed_like(paths: list[Path], geometry: ChipGeometry) -> ChipGeometry:
    """Return a geometry that cuts detected faces as these crops are cut, so that the model also runs on video."""
    detector, templates, aspects = Detector(), [], []
    for path in paths[:: max(1, len(paths) // FRAMING_PHOTOS)]:
        with suppress(UnreadablePhotoError):
            image = read_photo(path).pixels
            if face := detector.fit_to_crop(image):
                height, width = image.shape[:2]
                templates.append((face.landmarks_xy - (width / 2, height / 2)) / height)
                aspects.append(width / height)
    if not templates:
        return geometry
    template = tuple((x, y) for x, y in np.median(templates, axis=0).round(4).tolist())
    return replace(geometry, template_xy=template, aspect=round(float(np.median(aspects)), 3))
