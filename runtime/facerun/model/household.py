"""All that a model folder holds, as one value: the pipeline, the roster, and each sample's embedding and crop."""

import io
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from facerun.classifiers.gallery import Gallery
from facerun.core.arrays import Floats
from facerun.core.network import shipped
from facerun.model.folder import (
    GALLERY,
    PEOPLE,
    Contents,
    DamagedModelError,
    crop_path,
    has_model,
    model_of,
    read_contents,
    update_folder,
)
from facerun.model.model import DEFAULT_PIPELINE, Model
from facerun.model.roster import Entry, Person, Roster, id_of


@dataclass(frozen=True, eq=False)
class Household:
    model: Model  # Its gallery is as it was read; `gallery` is the present one.
    roster: Roster = field(default_factory=Roster)
    embeddings: Mapping[str, Floats] = field(default_factory=dict)  # by sample, each (rows, components)
    crops: Mapping[str, bytes | Path] = field(default_factory=dict)  # JPEG, or where it may be
    fitted_on: frozenset[str] = frozenset()  # the samples that the subspace and the threshold were learned from
    chosen: int = 0  # when the pipeline was trained or upgraded to; 0 where that is unknown or was nobody's choice

    @classmethod
    def of(cls, model: Model, trained: Floats | None = None) -> "Household":
        """Give ids to a gallery that has none. They follow from its content, so two copies agree."""
        gallery, people, samples, embeddings = model.gallery, dict[int, str](), {}, {}
        for start, rows in gallery.by_photo():
            owner = int(gallery.owners[start])
            id = id_of(gallery.names[owner], rows.tobytes())
            while id in samples:  # one photo, stored twice
                id = id_of(id)
            person = people.setdefault(owner, id_of("person", id))
            samples[id], embeddings[id] = (
                Entry(0, 0, person, trained=trained is not None and bool(trained[start])),
                rows,
            )
        roster = Roster({id: Person(0, gallery.names[owner]) for owner, id in people.items()}, samples)
        fitted_on = frozenset(id for id, entry in samples.items() if entry.trained and model.fitted_on_household)
        return cls(model, roster, embeddings, {}, fitted_on)

    def gallery(self) -> Gallery:
        return Gallery.of_albums([(name, [self.embeddings[id] for id in album]) for name, album in self.roster.albums])

    def has_crop(self, sample: str) -> bool:
        return isinstance(held := self.crops.get(sample), bytes) or (held is not None and held.exists())

    def crop(self, sample: str) -> bytes | None:
        if isinstance(held := self.crops.get(sample), bytes | None):
            return held
        with suppress(FileNotFoundError):
            return held.read_bytes()
        return None

    def contents(self) -> Contents:
        samples, model = self.roster.samples, self.model
        people = self.roster.to_json() | {"fitted_on": sorted(self.fitted_on & samples.keys())}
        manifest = {
            "recipe": model.recipe.to_json(),
            "threshold": float(model.threshold),
            "space": model.space,
            "fitted_on_household": model.fitted_on_household,
            "chosen": self.chosen,
        }
        files = {GALLERY: self.gallery().to_npz(), PEOPLE: json.dumps(people, separators=(",", ":")).encode()}
        return Contents(manifest, model.files | files, {id: self.crops[id] for id in samples if id in self.crops})


def read_household(folder: Path) -> Household:
    contents = read_contents(folder)
    model = model_of(contents, folder)
    if PEOPLE not in contents.files:  # format 1
        with np.load(io.BytesIO(contents.files[GALLERY])) as arrays:
            return Household.of(model, arrays["on_device"] == 0)
    try:
        record = json.loads(contents.files[PEOPLE])
        roster = Roster.from_json(record)
        embeddings = {id: rows for id, (_, rows) in zip(roster.samples, model.gallery.by_photo(), strict=True)}
        crops = {id: crop_path(folder, id) for id in embeddings}
        return Household(model, roster, embeddings, crops, frozenset(record["fitted_on"]), contents.manifest["chosen"])
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedModelError(folder / PEOPLE) from None


def household_or_base(folder: Path) -> Household:
    """Return what the folder holds or, where there is no model yet, the default pipeline with nobody in it."""
    if has_model(folder):
        return read_household(folder)
    return replace(read_household(shipped(DEFAULT_PIPELINE)), chosen=0)


def update_household(folder: Path, change: Callable[[], Household]) -> None:
    """Store `change()`, which reads the present state itself. Writers take turns, so no work is lost."""
    update_folder(folder, lambda: change().contents())


def save_model(folder: Path, model: Model) -> None:
    """Write a model whose samples have no crops, in place of whatever model is there."""
    update_household(folder, lambda: Household.of(model))
