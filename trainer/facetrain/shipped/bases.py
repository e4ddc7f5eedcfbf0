"""Fitting the base models from LFW, with ORL as the example of one camera."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from facerun.core.arrays import Floats
from facerun.core.network import load_network
from facerun.features import Extractor
from facerun.model.model import Model
from facerun.model.projection import Projection
from facerun.model.recipe import Recipe, build_extractor
from facerun.pretrained import networks
from facerun.pretrained.bases import empty_model
from facerun.pretrained.statistics import settings_from
from facerun.vision import synthetic
from facetrain.data.holdout import FOLDS, fold_of
from facetrain.data.photos import PhotoSet, load_people
from facetrain.shipped import fusion
from facetrain.subspace.pca import leading_axes

CALIBRATION_FOLD = 1
RESNET_RIDGE = 0.6
# The network sees one person in album and door shots alike, so a mixture of them shows in its self-similarity.
ALBUM_SHARES = {"fusion": 0.4, "resnet": 0.1}
SYNTHETIC_AXES = 80


def fit_fusion(lfw: PhotoSet, uses_fold: Callable[[int], bool]) -> Projection:
    kept = [index for index, name in enumerate(lfw.names) if uses_fold(fold_of(name))]
    return fusion.fit_projection([lfw.chips[index] for index in kept], [lfw.names[index] for index in kept])


def fusion_base(data: Path) -> Model:
    """The shipped projection is fitted on everyone; the statistics come from a twin that left their people out."""
    lfw = load_people(data / "lfw", fusion.RECIPE.chip, cropped=False, screen=False)
    twin = fit_fusion(lfw, lambda fold: fold not in (0, CALIBRATION_FOLD))
    extract = build_extractor(fusion.RECIPE)
    album = _features(extract, lfw, CALIBRATION_FOLD)
    return empty_model(_calibrated(fusion.RECIPE, extract, twin, album, data), fit_fusion(lfw, lambda fold: True))


def resnet_base(data: Path, weights: Path) -> Model:
    """The network's strongest axes are what whole groups of people share, so its subspace whitens them in part."""
    extract = build_extractor(networks.RESNET, load_network(networks.resnet_graph(weights)))
    lfw = load_people(data / "lfw", networks.RESNET.chip, cropped=False, screen=False)
    embeddings = _features(extract, lfw, *range(CALIBRATION_FOLD + 1, FOLDS))[0]
    variances, axes = np.linalg.eigh(np.cov(embeddings.T))
    whitening = axes / np.sqrt((variances + RESNET_RIDGE * variances.mean()) * len(axes))
    projection = Projection(embeddings.mean(axis=0), whitening.T.astype(np.float32))
    album = _features(extract, lfw, CALIBRATION_FOLD)
    return empty_model(_calibrated(networks.RESNET, extract, projection, album, data), projection)


def save_synthetic_faces(data: Path, path: Path) -> None:
    """Store the mean face and the leading ways in which faces differ, each a blend of thousands."""
    chips = np.array(
        load_people(data / "lfw", replace(synthetic.GEOMETRY, colour=True), cropped=False, screen=False).chips,
        np.float32,
    )
    mean = chips.mean(axis=0)
    axes, energies = leading_axes((chips - mean).reshape(len(chips), -1), SYNTHETIC_AXES)
    axes = (axes * np.sqrt(energies / len(chips))[:, None]).reshape(-1, *mean.shape)
    np.savez_compressed(path, mean=mean.round().astype(np.uint8), axes=(axes * 4).round().astype(np.float16) / 4)


def _features(extract: Extractor, photos: PhotoSet, *folds: int) -> tuple[Floats, list[str]]:
    """Return the features and names of the people in `folds`, or of all."""
    pairs = zip(photos.chips, photos.names, strict=True)
    kept = [(chip, name) for chip, name in pairs if not folds or fold_of(name) in folds]
    return np.concatenate([extract(chip) for chip, _ in kept]), [name for _, name in kept]


def _calibrated(
    recipe: Recipe, extract: Extractor, project: Projection, album: tuple[Floats, list[str]], data: Path
) -> Recipe:
    camera = _features(extract, load_people(data / "orl", recipe.chip, cropped=True, screen=False))
    settings = settings_from(
        (project(album[0]), album[1]), (project(camera[0]), camera[1]), ALBUM_SHARES[recipe.pipeline]
    )
    return replace(recipe, classifier_settings=settings)
