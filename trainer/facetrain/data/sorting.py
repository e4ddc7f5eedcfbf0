"""From an unsorted album to one folder of face crops a person."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facerun.classifiers.metrics import unit
from facerun.core.arrays import Indices
from facerun.core.errors import FacerunError
from facerun.core.files import create_beside
from facerun.people.candidates import FaceReader, reference
from facerun.people.grouping import group_faces
from facerun.sources.photos import list_photos
from facerun.vision.crop import from_jpeg, to_jpeg
from facerun.vision.geometry import to_bgr
from facetrain.data.photos import CONTACT_SHEET, UNNAMED, existing, in_parallel

SAME_PERSON = 0.23  # the mean cosine at which two groups join; `scripts/measure people` checks it
SHEET_ROWS, SHEET_COLUMNS, TILE, CAPTION = 80, 10, 96, 190


@dataclass(frozen=True, slots=True)
class Sorted:
    photos: int
    groups: dict[str, int]  # the faces in each folder, largest first
    unclear: int  # faces that were left out
    unreadable: list[tuple[Path, str]]


def sort_album(album: Path, out: Path) -> Sorted:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise FacerunError(f"{out} is not empty, so it is left alone. Choose a new folder for --out.")
    paths, reader = list(list_photos([existing(album)])), FaceReader(reference()[1].geometry)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    signatures, photos, ends, digests = [], [], [0], set()
    unreadable, unclear = [], 0
    with tempfile.TemporaryFile(dir=out) as spool:  # The crops of a large album would not fit in memory.
        for at, seen in enumerate(in_parallel(reader.photo, paths)):
            if seen.problem and not seen.digest:
                unreadable.append((paths[at], seen.problem))
            faces = () if seen.digest in digests else seen.faces
            digests.add(seen.digest)
            unclear += sum(bool(face.reject_reason) for face in faces)
            for face in (face for face in faces if not face.reject_reason):
                signatures.append(unit(face.signature[0]))
                photos.append(at)
                ends.append(ends[-1] + spool.write(face.crop))
        if not signatures:
            raise FacerunError(f"No clear face in the {len(paths)} files of {album}. Check the path.")

        def crop(row: int) -> bytes:
            spool.seek(ends[row])
            return spool.read(ends[row + 1] - ends[row])

        groups = group_faces(np.array(signatures), SAME_PERSON, np.array(photos))
        folders = {f"{UNNAMED}{at:0{len(str(len(groups)))}}": group for at, group in enumerate(groups, 1)}
        for name, group in folders.items():
            (out / name).mkdir(mode=0o700)
            for row in group.tolist():
                with create_beside(out / name / f"{paths[photos[row]].stem}.jpg") as file:
                    file.write(crop(row))
        with create_beside(out / CONTACT_SHEET) as file:
            file.write(_contact_sheet(folders, crop))
    return Sorted(len(paths), {name: len(group) for name, group in folders.items()}, unclear, unreadable)


def _contact_sheet(folders: dict[str, Indices], crop: Callable[[int], bytes]) -> bytes:
    """One row for each of the largest groups, with faces from all through the album."""
    shown = list(folders.items())[:SHEET_ROWS]
    sheet = np.full((len(shown) * (TILE + 4) + 4, CAPTION + SHEET_COLUMNS * (TILE + 4), 3), 255, np.uint8)
    for line, (name, group) in enumerate(shown):
        top = 4 + line * (TILE + 4)
        for text, drop in ((name, 42), (f"{len(group)} photo{'s' * (len(group) > 1)}", 70)):
            cv2.putText(sheet, text, (10, top + drop), cv2.FONT_HERSHEY_SIMPLEX, 0.65, (30, 30, 30), 1, cv2.LINE_AA)
        for column, part in enumerate(np.array_split(group, min(len(group), SHEET_COLUMNS))):
            face, left = to_bgr(np.asarray(from_jpeg(crop(int(part[0]))))), CAPTION + column * (TILE + 4)
            sheet[top : top + TILE, left : left + TILE] = cv2.resize(face, (TILE, TILE), interpolation=cv2.INTER_AREA)
    return to_jpeg(sheet, 85)
