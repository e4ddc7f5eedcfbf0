"""Running the teachers over the data sets, once. The answers are kept in shards, so a stopped run resumes."""

import io
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from facerun.core.arrays import Floats, Indices, Pixels
from facerun.core.files import write_atomically
from facerun.vision.align import ChipGeometry, chip_square
from facerun.vision.geometry import cut
from facetrain.shipped.sets import SETS, Entry, entries
from facetrain.shipped.teachers import EmbeddingTeacher, Labeller

SHARD = 1000
# The embedder's chip, with a margin to jitter in.
CROP = ChipGeometry(112, ChipGeometry.around_face(112, span=1.2).template_xy, fit_in_chip=True)
MIN_MASKED_FACE = 36  # pixels
PHOTOS_TO_KNOW = 3  # of each person who is left out of training, to find them again in the other sets


@dataclass(frozen=True, slots=True, eq=False)
class Labelled:
    """One set as the teachers see it. The last four fields have a row for each face that was embedded."""

    entries: list[Entry]
    rows: Floats  # (faces, 15), from `Labeller`
    row_entries: Indices  # (faces,), ascending
    crop_entries: Indices
    crops: Pixels  # grey, on `CROP`
    crop_landmarks: Floats  # (5, 2) each, in crop sides from the centre
    embeddings: Floats


def label_sets(data: Path, teachers: Path, work: Path, jobs: int) -> None:
    (work / "labels").mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(jobs, initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        shards = []
        for name in SETS:
            wanted = _wanted(data, name)
            for start in range(0, len(wanted), SHARD):
                if not (path := _shard_path(work, name, start)).exists():
                    shard = wanted[start : start + SHARD]
                    shards.append(pool.submit(_label_shard, shard, start, name == "rmfd", teachers, path))
        for done in tqdm(shards, "labelling", unit="shard"):
            done.result()


def load_labels(data: Path, work: Path, name: str) -> Labelled:
    wanted = _wanted(data, name)
    shards = [np.load(_shard_path(work, name, start)) for start in range(0, len(wanted), SHARD)]
    return Labelled(wanted, **{key: np.concatenate([shard[key] for shard in shards]) for key in shards[0]})


def _wanted(data: Path, name: str) -> list[Entry]:
    seen: Counter[str] = Counter()
    wanted = []
    for entry in entries(data, name):
        seen[entry.person] += 1
        if entry.part == "train" or (entry.person and seen[entry.person] <= PHOTOS_TO_KNOW):
            wanted.append(entry)
    return wanted


def _shard_path(work: Path, name: str, start: int) -> Path:
    return work / "labels" / f"{name}-{start:06}.npz"


def _label_shard(shard: list[Entry], start: int, masked: bool, teachers: Path, path: Path) -> None:
    labeller, teacher = Labeller(teachers), EmbeddingTeacher(teachers)
    rows, faces = [], []
    for index, entry in enumerate(shard, start):
        image = cv2.imread(str(entry.path))
        if image is None:  # The public copies hold a few damaged files.
            continue
        if entry.framing:
            found = labeller.portrait(image, entry.framing)
        else:
            scale = min(1, 450 / max(image.shape))
            found = labeller.scene(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
            found[:, :14] /= scale
        rows += [(index, row) for row in found]
        for row in found:
            if (entry.framing or (masked and row[3] >= MIN_MASKED_FACE)) and row[14] >= 0.7:
                landmarks = row[4:14].reshape(5, 2)
                square = chip_square(landmarks, CROP)
                faces.append(
                    (index, cut(image, square, CROP.side), square.relative(landmarks), teacher(image, landmarks))
                )

    def column(records: list[Any], at: int, dtype: type, *shape: int) -> Any:
        return np.array([record[at] for record in records], dtype).reshape(-1, *shape)

    buffer = io.BytesIO()
    np.savez(
        buffer,
        row_entries=column(rows, 0, np.int32),
        rows=column(rows, 1, np.float32, 15),
        crop_entries=column(faces, 0, np.int32),
        crops=column(faces, 1, np.uint8, CROP.side, CROP.side),
        crop_landmarks=column(faces, 2, np.float32, 5, 2),
        embeddings=column(faces, 3, np.float16, 512),
    )
    write_atomically(path, buffer.getvalue())
