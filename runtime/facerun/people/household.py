"""Changing who a model folder knows. Each change is atomic, and concurrent ones take turns."""

from collections.abc import Sequence
from dataclasses import replace as altered
from pathlib import Path

import numpy as np

from facerun.classifiers.gallery import STRANGER, Gallery
from facerun.core.arrays import Floats
from facerun.core.errors import FacerunError
from facerun.core.network import shipped
from facerun.model.folder import DamagedModelError, has_model, read_model, update_model
from facerun.model.model import DEFAULT_PIPELINE, Model
from facerun.people.names import clean_name


def people(folder: Path) -> dict[str, int]:
    """Return the number of photos of each person."""
    return read_model(folder).gallery.photo_counts()


def model_or_base(folder: Path) -> Model:
    """Return the folder's model or, where there is none yet, the default pipeline with nobody in it."""
    return read_model(folder if has_model(folder) else shipped(DEFAULT_PIPELINE))


def add_samples(folder: Path, name: str | None, samples: Sequence[Floats], space: str) -> int:
    """Enrol one embedding a photo under `name`, or as nobody known. Return how many were new."""
    name = STRANGER if name is None else clean_name(name)
    if not samples:
        raise FacerunError("There is no clear view of that face. Try again with a sharper, nearer or brighter one.")
    distinct = list({sample.tobytes(): sample for sample in samples}.values())
    fresh = Gallery.of([name] * len(distinct), distinct, on_device=True)

    def change(folder: Path) -> Model:
        nonlocal fresh
        model = model_or_base(folder)
        if model.space != space:
            raise FacerunError(f"The model in {folder} was replaced meanwhile. Enrol again.")
        fresh = _not_in(fresh, model.gallery)
        return altered(model, gallery=model.gallery.joined(fresh))

    update_model(folder, change)
    return len(np.unique(fresh.photos))


def forget(folder: Path, name: str | None) -> None:
    """Remove a person, and with them all that was learned from their photos. None removes the known strangers."""
    name = STRANGER if name is None else clean_name(name)

    def change(folder: Path) -> Model:
        model = read_model(folder)
        gallery, theirs = model.gallery, _rows_of(model.gallery, name)
        if name and not theirs.any():
            raise FacerunError(
                f"Nobody is called {name!r}. Known people: {', '.join(gallery.photo_counts()) or 'none'}."
            )
        if model.fitted_on_household and not gallery.on_device[theirs].all():
            raise FacerunError(
                f"This {model.recipe.pipeline} model was fitted on photos of {name!r}, so only the trainer can remove "
                "every trace. Delete their photos and run 'facetrain train' again."
            )
        return altered(model, gallery=gallery.only(~theirs))

    change(folder)  # A refusal leaves the folder untouched, and makes none where there was none.
    update_model(folder, change)


def import_model(folder: Path, source: Path, *, replace: bool = False) -> list[str]:
    """Bring in a model from the desktop; see `store`."""
    if not has_model(source):
        raise FacerunError(f"No model in {source}. Give the folder that 'facetrain train' wrote.")
    return store(folder, read_model(source), replace=replace)


def store(folder: Path, model: Model, *, replace: bool = False) -> list[str]:
    """Put a model in a folder, keeping what was enrolled there unless `replace`. Return notes for the user."""
    notes: list[str] = []

    def change(folder: Path) -> Model:
        try:
            old = read_model(folder) if has_model(folder) else None
        except DamagedModelError as error:
            if replace:
                return model
            raise FacerunError(
                f"{error.path} is damaged, and the folder may hold enrolled people. To overwrite it, add --replace."
            ) from None
        if old is None:
            return model
        enrolled = old.gallery.only(old.gallery.on_device == 1)
        if enrolled.names and (replace or old.space != model.space):
            lost = enrolled.only(~_rows_of(enrolled, *model.gallery.photo_counts()))
            if lost.names and not replace:
                raise FacerunError(
                    f"Those enrolled in {folder} ({_listed(lost)}) cannot move to this model, as no photos "
                    "are kept. Add their photos to the training, choose another folder, or drop them with --replace."
                )
            notes.append(f"Dropped the photos enrolled on the device: {_listed(enrolled)}.")
            return model
        if enrolled.names:
            notes.append(f"Kept the photos enrolled on the device: {_listed(enrolled)}.")
        if gone := sorted(set(old.gallery.names) - set(model.gallery.names) - set(enrolled.names)):
            notes.append(f"Not in the new model: {', '.join(gone)}.")
        return altered(model, gallery=model.gallery.joined(_not_in(enrolled, model.gallery)))

    update_model(folder, change)
    return notes


def _rows_of(gallery: Gallery, *names: str) -> Floats:
    wanted = set(names)
    return np.array([name in wanted for name in gallery.names], bool)[gallery.owners]


def _not_in(gallery: Gallery, other: Gallery) -> Gallery:
    """Drop the rows that `other` has under the same name. Two machines embed one photo alike, but not to the bit."""
    is_new = np.ones(len(gallery.owners), bool)
    for name in set(gallery.names) & set(other.names):
        held = other.embeddings[_rows_of(other, name)]
        for index in np.flatnonzero(_rows_of(gallery, name)):
            row = gallery.embeddings[index]
            is_new[index] = np.linalg.norm(held - row, axis=1).min() > 0.05 * np.linalg.norm(row)
    return gallery.only(is_new)


def _listed(gallery: Gallery) -> str:
    return ", ".join(sorted({name or "known strangers" for name in gallery.names}))
