"""From chips to a model, and an account of how it went."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facerun.classifiers.gallery import Gallery
from facerun.core.arrays import Floats, Indices
from facerun.core.errors import FacerunError
from facerun.model.model import DEFAULT_PIPELINE, Model
from facerun.model.recipe import build_classifier
from facerun.pretrained.bases import base_model
from facetrain.data.photos import PhotoSet
from facetrain.export import build_model
from facetrain.pipelines import Pipeline
from facetrain.subspace import UNLABELLED, ConstrainedKMeans, ShrunkLDA
from facetrain.training import calibrate
from facetrain.training.fitting import fit, named_only, nearest
from facetrain.training.samples import Samples, extract

_ADMISSION_RATE = 1e-4  # A stranger in the gallery would be named at every visit, so this is far stricter than naming.
_USE_DEFAULT = f"The default pipeline, {DEFAULT_PIPELINE}, works from one photo of one person."


class Photo(NamedTuple):
    sample: str  # its id
    name: str
    path: Path
    embedding: Floats
    crop: bytes


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    model: Model
    photos: list[Photo]  # those of the gallery, if they were screened
    held_out: calibrate.Probes
    skipped: list[tuple[Path, str]]
    warnings: list[str]
    admitted: list[tuple[Path, str]]  # unlabelled photos, and whose gallery they joined


def _check_enough(pipeline: Pipeline, people: int, photos: int) -> None:
    if people < 2 and any(isinstance(step, ShrunkLDA | ConstrainedKMeans) for step in pipeline.steps):
        raise FacerunError(
            f"{pipeline.name} learns what tells people apart, so it needs at least 2 people. {_USE_DEFAULT}"
        )
    if photos < 2 and pipeline.steps:
        raise FacerunError(
            f"{pipeline.name} learns from how photos differ, so it needs at least 2 different ones. {_USE_DEFAULT}"
        )


def train(
    pipeline: Pipeline,
    photos: PhotoSet,
    unlabelled: PhotoSet | None = None,
    *,
    false_accept: float = 0.01,
    file_format: str = "npz",
) -> Training:
    loose = unlabelled or PhotoSet(photos.geometry)
    samples = extract(pipeline, photos.chips + loose.chips)
    if not samples.counts.all():
        kept = _with_keypoints(photos, samples.counts)
        return train(pipeline, kept, false_accept=false_accept, file_format=file_format)
    people, given = np.unique(photos.names, return_inverse=True)
    names, labels = people.tolist(), np.concatenate((given, np.full(len(loose.chips), UNLABELLED)))
    _check_enough(pipeline, len(names), len({chip.tobytes() for chip in photos.chips}))

    held_out = calibrate.held_out_photos(pipeline, samples, labels)
    if loose.chips:
        labels[len(given) :] = _admitted(pipeline, samples, labels, photos, loose)
    if pipeline.base:
        threshold = pipeline.base.threshold
    else:
        threshold = calibrate.threshold(calibrate.held_out_people(pipeline, samples, labels), false_accept)
    state = named_only(fit(pipeline, samples, np.arange(len(labels)), labels), labels)
    owners, embeddings = [names[label] for label in state.labels], state.embeddings.of(state.train)
    gallery, paths, origins = Gallery.of(owners, embeddings), photos.paths + loose.paths, loose.origins | photos.origins
    stored = [
        Photo(origin.sample, name, paths[at], rows, origin.face.crop)
        for at, name, rows in zip(state.train.tolist(), owners, embeddings, strict=True)
        if (origin := origins.get(paths[at]))
    ]
    model = build_model(pipeline, photos.geometry, state.steps, gallery, threshold, file_format)

    joined = zip(loose.paths, labels[len(given) :], strict=True)
    admitted = [(path, names[label]) for path, label in joined if label != UNLABELLED]
    warnings = photos.warnings + loose.warnings + _cautions(pipeline, labels, held_out, threshold)
    if unlabelled and (rest := len(loose.chips) - len(admitted)):
        warnings.append(
            f"{rest} unlabelled faces are not surely anyone's, so they shaped the mask but joined no gallery."
        )
    return Training(model, stored, held_out, photos.skipped + loose.skipped, warnings, admitted)


def _with_keypoints(photos: PhotoSet, counts: Indices) -> PhotoSet:
    kept = PhotoSet(
        photos.geometry, origins=photos.origins, skipped=list(photos.skipped), warnings=list(photos.warnings)
    )
    for name, path, chip, count in zip(photos.names, photos.paths, photos.chips, counts, strict=True):
        if count:
            kept.add(name, path, chip)
        else:
            kept.skipped.append((path, "no SIFT keypoint; use a sharper photo"))
    if not kept.chips:
        raise FacerunError("No photo has a SIFT keypoint. Use sharper photos or another pipeline.")
    kept.warn_of_missing(photos.names)
    return kept


def _admitted(pipeline: Pipeline, samples: Samples, labels: Indices, photos: PhotoSet, loose: PhotoSet) -> Indices:
    """Return each unlabelled photo's cluster where the default pipeline gives the same name, else UNLABELLED.

    Clustering gives every stranger to someone, and DCT distances are too weak to take them out again.
    """
    clusters = fit(pipeline, samples, np.arange(len(labels)), labels).labels[len(photos.chips) :]
    default = base_model(DEFAULT_PIPELINE, false_accept=_ADMISSION_RATE)
    gallery = Gallery.of(photos.names, [photos.origins[path].face.signature for path in photos.paths])
    table = build_classifier(default.recipe, gallery)([loose.origins[path].face.signature for path in loose.paths])
    return np.where((nearest(table) == clusters) & (table.min(axis=1) < default.threshold), clusters, UNLABELLED)


def _cautions(pipeline: Pipeline, labels: Indices, held_out: calibrate.Probes, threshold: float) -> list[str]:
    if pipeline.base:
        return []
    if labels.max() + 1 < calibrate.MIN_PEOPLE or np.sum(labels != UNLABELLED) < calibrate.MIN_PHOTOS:
        return [
            f"This model names nobody and gives only the nearest person: to learn how near a stranger comes, "
            f"{pipeline.name} needs {calibrate.MIN_PEOPLE} people and {calibrate.MIN_PHOTOS} photos. {_USE_DEFAULT}"
        ]
    if not len(held_out.labels) or np.mean(held_out.distances < threshold) < 0.5:
        return [f"To keep strangers unnamed, {pipeline.name} will leave most faces unnamed here. {_USE_DEFAULT}"]
    return []
