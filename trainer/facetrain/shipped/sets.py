"""The public data sets, and which of their photos are for training, for choosing constants and for measuring."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from facetrain.data.holdout import fold_of

Part = Literal["train", "tune", "test"]
CELEBA_FIRST_TEST = 182_638
# A spreadsheet took two of FairFace's age groups for dates.
_FAIRFACE_AGES = {"03-Sep": "3-9", "Oct-19": "10-19", "more than 70": "70+"}


@dataclass(frozen=True, slots=True)
class Entry:
    path: Path
    part: Part
    person: str = ""  # empty where the set does not say
    group: str = ""  # people who look more alike than most: "ethnic group/age" in FairFace
    # The longer side over the height of the one face, roughly. 0 for a scene, in which every face is labelled.
    framing: float = 0.0


def _photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".jpg" and path.name[0] != ".")


def _celeba(data: Path) -> Iterator[Entry]:
    """The copies overlap, so each photo is taken from the first that has it."""
    people = dict(map(str.split, (data / "celeba-labels/identity_CelebA.txt").read_text().splitlines()))
    for folder, framing in (("celeba-test", 1.9), ("celeba-samples", 1.9), ("celeba-200", 1.9), ("celeba-tight", 1.1)):
        for path in _photos(data / folder):
            number = re.findall(r"\d{6}", path.name)[-1]
            is_test = int(number) >= CELEBA_FIRST_TEST
            if is_test == (folder == "celeba-test") and (person := people.pop(f"{number}.jpg", None)):
                yield Entry(path, "test" if is_test else "train", person, framing=framing)


def _fairface(data: Path) -> Iterator[Entry]:
    for table in sorted((data / "fairface").glob("fairface_label_*.csv")):
        for row in csv.DictReader(table.read_text().splitlines()):
            path = data / "fairface/fair_face" / row["file"]
            if path.exists():
                number = int(path.stem)
                part: Part = "test" if number % 5 == 0 else "tune" if number % 10 == 1 else "train"
                yield Entry(path, part, "", f"{row['race']}/{_FAIRFACE_AGES.get(row['age'], row['age'])}", 1.15)


def _all_age(data: Path) -> Iterator[Entry]:
    for path in _photos(data / "all-age"):
        yield Entry(path, "train", "", f"{path.stem[-2]}0s", 1.8)


def _families(data: Path) -> Iterator[Entry]:
    for path in _photos(data / "fiw/train"):
        family, member = path.parts[-3:-1]
        yield Entry(path, "test" if family[-1] in "01" else "train", f"{family}/{member}", framing=1.1)


def _cfp(data: Path) -> Iterator[Entry]:
    for path in _photos(data / "cfp"):
        part, person, view = path.parts[-4:-1]
        yield Entry(path, "test" if part == "test" else "train", f"{part}/{person}", view, 1.3)


def _fddb(data: Path) -> Iterator[Entry]:
    annotated = {name for fold in (data / "fddb/FDDB-folds").glob("*-??.txt") for name in fold.read_text().split()}
    for path in _photos(data / "fddb/originalPics"):
        yield Entry(path, "test" if "/".join(path.parts[-5:]).removesuffix(".jpg") in annotated else "train")


def _lfw(data: Path) -> Iterator[Entry]:
    return (Entry(path, "tune", path.parent.name, framing=2.0) for path in _photos(data / "lfw"))


def _whole(folder: str, part: Part, framing: float = 0.0) -> Callable[[Path], Iterator[Entry]]:
    return lambda data: (Entry(path, part, framing=framing) for path in _photos(data / folder))


def _split(folder: str, key: Callable[[Path], str]) -> Callable[[Path], Iterator[Entry]]:
    """A fifth is for measuring."""
    return lambda data: (Entry(path, "train" if fold_of(key(path)) else "test") for path in _photos(data / folder))


SETS: dict[str, Callable[[Path], Iterator[Entry]]] = {
    "fddb": _fddb,
    "stanford40": _split("scenes/stanford40", lambda path: path.name),
    "rmfd": _split("rmfd", lambda path: path.parent.name),
    "houses": _split("houses-all", lambda path: path.name),
    "intel": _whole("intel", "train"),
    "imagenet": _whole("scenes/imagenet", "test"),
    "fairface": _fairface,
    "cfp": _cfp,
    "all-age": _all_age,
    "fiw": _families,
    "scut": _whole("scut", "train", 1.7),
    "celeba": _celeba,
    "celeba-hq": _whole("celeba-hq", "train", 1.5),
    "lfw": _lfw,
}


def entries(data: Path, name: str, part: Part | None = None) -> list[Entry]:
    return [entry for entry in SETS[name](data) if part in (None, entry.part)]
