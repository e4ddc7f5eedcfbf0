"""From a folder of photos, one subfolder a person, to chips with names."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats, Pixels
from facerun.core.errors import FacerunError
from facerun.people.names import clean_name
from facerun.people.screening import Candidate, Screener, UnusablePhotoError, choose_faces, odd_ones_out
from facerun.sources.photos import UnreadablePhotoError, list_photos, read_photo, visible_entries
from facerun.vision.align import ChipGeometry
from facerun.vision.detect import Detection, Detector
from facerun.vision.view import view_of, view_of_crop

ONE_PERSON = 0.5  # cosine between two folders' mean faces
FRAMING_PHOTOS = 30
MAX_WORKERS = 4  # Each holds one decoded photo.
Result = TypeVar("Result")


@dataclass(slots=True)
class PhotoSet:
    geometry: ChipGeometry
    chips: list[Pixels] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    signatures: list[Floats] = field(default_factory=list)  # see `Candidate`; only for screened photos
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, path: Path, chip: Pixels, signature: Floats | None = None) -> None:
        self.signatures += [] if signature is None else [signature]
        self.chips.append(chip)
        self.names.append(name)
        self.paths.append(path)

    def warn_of_missing(self, expected: Iterable[str]) -> None:
        missing = sorted(set(expected) - set(self.names))
        self.warnings += [f"{name} has no usable photo and is left out." for name in missing]


def load_people(folder: Path, geometry: ChipGeometry, *, cropped: bool, screen: bool = True) -> PhotoSet:
    """Read everyone's photos. Without `screen`, as benchmarks want, each gives its central face however poor."""
    photos = PhotoSet(geometry)
    albums = _albums(folder, photos)
    paths = [path for album in albums.values() for path in album]
    if cropped and not geometry.realign:
        photos.geometry = _framed_like(paths, geometry)
    if screen:
        _add_screened(albums, photos, cropped)
    else:
        _add_central([(name, path) for name, album in albums.items() for path in album], photos, cropped)
    if not photos.chips:
        example = f" (such as {photos.skipped[0][0]}: {photos.skipped[0][1]})" if photos.skipped else ""
        raise FacerunError(
            f"No usable photo in {folder}{example}. It needs one folder a person, with photos of their face."
        )
    photos.warn_of_missing(albums)
    return photos


def load_unlabelled(folder: Path, geometry: ChipGeometry, *, cropped: bool) -> PhotoSet:
    """Read every clear face under a folder."""
    photos, paths = PhotoSet(geometry), list(list_photos([_existing(folder)]))
    for path, faces in _screened(paths, photos, cropped).items():
        for face in faces:
            if face.reject_reason:
                photos.skipped.append((path, face.reject_reason))
            else:
                photos.add("", path, face.chip, face.signature)
    return photos


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise FacerunError(f"{folder} is not a folder. Give the folder that holds the photos.")
    return folder


def _albums(folder: Path, photos: PhotoSet) -> dict[str, list[Path]]:
    albums: dict[str, list[Path]] = {}
    for entry in visible_entries(_existing(folder)):
        if not entry.is_dir():
            photos.skipped.append((entry, "not inside a person's folder"))
            continue
        try:
            albums.setdefault(clean_name(entry.name), []).extend(list_photos([entry]))
        except FacerunError as error:
            photos.warnings.append(f"A folder is left out. {error}")
    return albums


def _in_parallel(work: Callable[[Path], Result], paths: list[Path]) -> list[Result]:
    """Decoding, which is most of the time, lets go of the interpreter lock. So threads serve."""
    with threadpool_limits(1):
        run = Parallel(min(cpu_count(), MAX_WORKERS), prefer="threads", return_as="generator")
        results = run(delayed(work)(path) for path in paths)
        return list(tqdm(results, "Reading photos", len(paths), leave=False, unit="photo", disable=None))


def _screened(paths: list[Path], photos: PhotoSet, cropped: bool) -> dict[Path, list[Candidate]]:
    screener = Screener(photos.geometry, cropped=cropped)

    def read(path: Path) -> list[Candidate] | str:
        try:
            return screener.candidates(path)
        except UnusablePhotoError as error:
            return str(error)

    results = list(zip(paths, _in_parallel(read, paths), strict=True))
    photos.skipped += [(path, faces) for path, faces in results if isinstance(faces, str)]
    return {path: faces for path, faces in results if not isinstance(faces, str)}


def _add_screened(albums: dict[str, list[Path]], photos: PhotoSet, cropped: bool) -> None:
    found = _screened([path for album in albums.values() for path in album], photos, cropped)
    people: dict[str, dict[Path, Candidate]] = {}
    for name, album in albums.items():
        paths = [path for path in album if path in found]
        first_with: dict[bytes, Path] = {}
        for path, face in zip(paths, choose_faces([found[path] for path in paths]), strict=True):
            if isinstance(face, str):
                photos.skipped.append((path, face))
            elif (first := first_with.setdefault(face.chip.tobytes(), path)) != path:
                photos.skipped.append((path, f"the same photo as {first.name}"))
            else:
                people.setdefault(name, {})[path] = face
    if not people:
        return
    names, signatures = (
        list(people),
        [np.array([face.signature for face in faces.values()]) for faces in people.values()],
    )
    centres = unit(np.array([own.mean(axis=0) for own in signatures]))
    for index, (name, faces) in enumerate(people.items()):
        odd, doubtful = odd_ones_out(signatures[index]), odd_ones_out(signatures[index], ONE_PERSON)
        for number, (path, face) in enumerate(faces.items()):
            rival = _rival(index, face.signature, centres) if number in doubtful else None
            if number in odd or rival is not None:
                like = "" if rival is None else f", and like {names[rival]}"
                photos.skipped.append((path, f"looks misfiled: unlike the other photos of {name}{like}"))
            else:
                photos.add(name, path, face.chip, face.signature)
        for other in index + 1 + np.flatnonzero(centres[index + 1 :] @ centres[index] > ONE_PERSON):
            photos.warnings.append(f"{name} and {names[other]} look like one person. If they are, merge their folders.")


def _rival(owner: int, signature: Floats, centres: Floats) -> int | None:
    """Return who else a face clearly looks like."""
    cosines = centres @ signature
    cosines[owner] = 0
    return int(cosines.argmax()) if cosines.max() > 0.8 * ONE_PERSON else None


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

    for (name, path), chip in zip(labelled, _in_parallel(read, [path for _, path in labelled]), strict=True):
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
