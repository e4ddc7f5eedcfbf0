"""Fitting the base of the default pipeline on many people."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import scipy.linalg

from facerun.core.arrays import Floats, Pixels
from facerun.model.projection import Projection
from facerun.model.recipe import Recipe, build_extractor
from facerun.vision.align import ChipGeometry
from facetrain.data.degrade import degrade, random_camera, shade
from facetrain.subspace.linear import class_means
from facetrain.subspace.pca import leading_axes

RECIPE = Recipe(
    pipeline="fusion",
    chip=replace(ChipGeometry.around_face(64, span=0.78), aspect=0.85, realign=True, frontal=True),
    feature="fusion",
    feature_settings={"smoothing": 0.4, "wavelengths": [4.3, 7.0, 11.3], "gabor_cells": 12, "gradient_cells": 14},
    classifier="calibrated",
    metric="cosine",
)
COMPONENTS = 700
# What is whitened is the scatter within people plus shares of four more: the change that bad light makes to a
# face, the change that one camera makes to all faces, the total scatter, and the identity.
LIGHT_SHARE, CAMERA_SHARE, TOTAL_SHARE, RIDGE = 0.3, 5.0, 0.3, 0.02
CAMERAS, FACES_A_CAMERA = 200, 40


def fit_projection(chips: Sequence[Pixels], names: Sequence[str]) -> Projection:
    """PCA, then the whitening step of LDA. Dropping axes after it, as LDA would, lost accuracy at every size tried."""
    extract, rng = build_extractor(RECIPE), random.Random(0)
    features = np.concatenate([extract(chip) for chip in chips])
    mean = features.mean(axis=0)
    axes = leading_axes(features - mean, COMPONENTS)[0]

    def changes(indices: Sequence[int], spoil: Callable[[Pixels], Pixels]) -> Floats:
        return (np.concatenate([extract(spoil(chips[index])) for index in indices]) - features[indices]) @ axes.T

    def scatter(rows: Floats) -> Floats:
        return rows.T @ rows / len(rows)

    everyone = range(len(chips))
    light = changes(everyone, lambda chip: degrade(shade(chip, rng), rng))
    # A camera's mark on every face is what makes its strangers look like its household.
    marks = [changes(rng.choices(everyone, k=FACES_A_CAMERA), random_camera(rng)).mean(axis=0) for _ in range(CAMERAS)]
    scores, people = (features - mean) @ axes.T, np.unique(names, return_inverse=True)[1]
    residuals = scores - class_means(scores, people)[people]
    within = scatter(residuals) * len(people) / (len(people) - people.max() - 1)
    nuisance = (
        within + LIGHT_SHARE * scatter(light) + CAMERA_SHARE * scatter(np.array(marks)) + TOTAL_SHARE * scatter(scores)
    )
    nuisance += RIDGE * within.diagonal().mean() * np.eye(len(axes))
    directions = scipy.linalg.eigh(scatter(scores), nuisance)[1][:, ::-1]
    components = directions.T @ axes / np.sqrt(len(axes))  # Embeddings come out near unit length.
    # Half precision halves the file and costs no accuracy.
    return Projection(mean, components.astype(np.float16).astype(np.float32))
