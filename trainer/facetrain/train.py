"""From chips to a model, and an account of how it went."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from facerun.arrays import Indices
from facerun.errors import FacerunError
from facerun.model.gallery import Gallery
from facerun.model.model import Model
from facetrain import calibrate
from facetrain.export import build_model
from facetrain.fitting import Fit, distances, fit, named_only, nearest
from facetrain.photos import PhotoSet
from facetrain.pipelines import Pipeline
from facetrain.samples import Samples, extract
from facetrain.subspace import UNLABELLED, ConstrainedKMeans, ShrunkLDA

_ADMISSION_RATE = 1e-3  # A stranger in the gallery would be named at every visit, so this is far stricter than naming.
_USE_FUSION = "The default pipeline, fusion, works from one photo of one person."


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    model: Model
    fit: Fit
    held_out: calibrate.Probes
    skipped: list[tuple[Path, str]]
    warnings: list[str]
    admitted: list[tuple[Path, str]] = field(default_factory=list)  # unlabelled photos, and whose gallery they joined


def check_enough(pipeline: Pipeline, people: int, photos: int) -> None:
    if people < 2 and any(isinstance(step, ShrunkLDA | ConstrainedKMeans) for step in pipeline.steps):
        raise FacerunError(
            f"{pipeline.name} learns what tells people apart, so it needs at least 2 people. {_USE_FUSION}"
        )
    if photos < 2 and pipeline.steps:
        raise FacerunError(
            f"{pipeline.name} learns from how photos differ, so it needs at least 2 different ones. {_USE_FUSION}"
        )


def train(
    pipeline: Pipeline,
    photos: PhotoSet,
    unlabelled: PhotoSet | None = None,
    *,
    false_accept: float = 0.01,
    file_format: str = "onnx",
) -> Training:
    sets = [photos, unlabelled] if unlabelled else [photos]
    chips, paths = [chip for part in sets for chip in part.chips], [path for part in sets for path in part.paths]
    skipped, warnings = (
        [entry for part in sets for entry in part.skipped],
        [text for part in sets for text in part.warnings],
    )
    samples = extract(pipeline, chips)

    usable = np.flatnonzero(samples.counts)
    skipped += [
        (paths[index], "no SIFT keypoint; use a sharper photo") for index in np.flatnonzero(samples.counts == 0)
    ]
    samples = replace(samples, counts=samples.counts[usable])
    given = [photos.names[index] for index in usable if index < len(photos.names)]
    if not given:
        raise FacerunError(
            f"No photo has a SIFT keypoint, which {pipeline.name} needs. Use sharper photos or another pipeline."
        )
    names = sorted(set(given))
    warnings += [
        f"{name} is left out: no photo has a SIFT keypoint." for name in sorted(set(photos.names) - set(names))
    ]
    numbers = {name: number for number, name in enumerate(names)}
    labels = np.array([numbers[name] for name in given] + [UNLABELLED] * (len(usable) - len(given)))
    check_enough(pipeline, len(names), len({chips[index].tobytes() for index in usable}))

    held_out = calibrate.held_out_photos(pipeline, samples, labels)
    if unlabelled:
        labels = _admit(pipeline, samples, labels)
    if pipeline.base:
        threshold = pipeline.base.threshold
    else:
        threshold = calibrate.threshold(calibrate.held_out_people(pipeline, samples, labels), false_accept)
    state = named_only(fit(pipeline, samples, np.arange(len(labels)), labels), labels)
    gallery = Gallery.of([names[label] for label in state.labels], state.embeddings.of(state.train))
    model = build_model(pipeline, photos.geometry, state.steps, gallery, threshold, file_format)

    admitted = [(paths[usable[index]], names[labels[index]]) for index in state.train[len(given) :]]
    warnings += _cautions(pipeline, labels, held_out, threshold)
    return Training(model, state, held_out, skipped, warnings, admitted)


def _admit(pipeline: Pipeline, samples: Samples, labels: Indices) -> Indices:
    """Name the unlabelled photos that are in a person's cluster and nearer to them than a stranger comes.

    Clustering alone gives every stranger to someone. The other photos still shape the mask.
    """
    limit = calibrate.threshold(calibrate.held_out_people(pipeline, samples, labels), _ADMISSION_RATE)
    state, loose = fit(pipeline, samples, np.arange(len(labels)), labels), np.flatnonzero(labels == UNLABELLED)
    table = distances(pipeline, named_only(state, labels), loose, labels.max() + 1)
    sure = loose[(nearest(table) == state.labels[loose]) & (table.min(axis=1) < limit)]
    labels = labels.copy()
    labels[sure] = state.labels[sure]
    return labels


def _cautions(pipeline: Pipeline, labels: Indices, held_out: calibrate.Probes, threshold: float) -> list[str]:
    if pipeline.base:
        return []
    if labels.max() + 1 < calibrate.LEAST_PEOPLE or np.sum(labels != UNLABELLED) < calibrate.LEAST_PHOTOS:
        return [
            f"This model names nobody and gives only the nearest person: to learn how near a stranger comes, "
            f"{pipeline.name} needs {calibrate.LEAST_PEOPLE} people and {calibrate.LEAST_PHOTOS} photos. {_USE_FUSION}"
        ]
    if not len(held_out.labels) or np.mean(held_out.distances < threshold) < 0.5:
        return [f"To keep strangers unnamed, {pipeline.name} will leave most faces unnamed here. {_USE_FUSION}"]
    return []
