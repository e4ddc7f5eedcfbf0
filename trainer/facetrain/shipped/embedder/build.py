"""From the trained student to the base model of the default pipeline: its graph, subspace, cohort and thresholds."""

import io
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats
from facerun.core.network import load_network
from facerun.model.model import COHORT, Model
from facerun.model.projection import Projection
from facerun.model.recipe import Recipe, build_extractor
from facetrain.shipped.embedder.faces import TrainingFaces
from facetrain.shipped.embedder.quantise import quantised
from facetrain.shipped.embedder.student import as_input, train_student
from facetrain.shipped.embedder.views import CHIP, views
from facetrain.shipped.optimise import Run
from facetrain.training.pretrained import empty_model

SCENES, FACES_A_SCENE, COHORT_FACES = 6000, 4, 256
WHITENING, RIDGE = 0.25, 0.3
# These were chosen on LFW, FairFace's tuning part, Caltech, Yale, ORL and the signing clips.
RECIPE = Recipe(
    "distilled",
    CHIP,
    "distilled",
    classifier="normalised",
    classifier_settings={
        "false_accept": 0.01,
        "level": 0.0,
        "slope": 0.07,
        "density_gain": 0.4,
        "doubt_gain": 1.0,
        "sure_length": 0.5,
        "self_similarities": [0.6, 0.9],
        "offsets": [0.0, 0.1],
        "lone_offset": 0.05,
    },
    metric="cosine",
    min_confidence=0.2,
)


def distilled_base(data: Path, work: Path, steps: int, jobs: int) -> Model:
    faces, rng = TrainingFaces(data, work), random.Random(5)
    student = train_student(faces, Run(work / "student.pt", steps, jobs))
    groups = [faces.look_alikes(FACES_A_SCENE, rng) for _ in range(SCENES)]
    chips = np.concatenate(
        [views(faces.crops[group], faces.landmarks[group], rng, clean=not at % 3) for at, group in enumerate(groups)]
    )
    graph = quantised(student, as_input(chips[:256]).contiguous())
    return fitted_base(graph, np.concatenate(list(map(build_extractor(RECIPE, load_network(graph)), chips))))


def fitted_base(graph: bytes, features: Floats) -> Model:
    """The subspace whitens in part what whole groups of people share, and keeps lengths as they are on the whole."""
    directions = unit(features)
    energies, axes = np.linalg.eigh(directions.T @ directions / len(directions))
    whitening = axes * (energies + RIDGE * energies.mean()) ** -WHITENING
    whitening /= np.linalg.norm(directions @ whitening, axis=1).mean()
    projection = Projection(np.zeros(len(axes), np.float32), whitening.T.astype(np.float16).astype(np.float32))
    # Each face of the cohort is the mean of about a hundred, so nobody's own embedding ships.
    clusters = KMeans(COHORT_FACES, init="random", n_init=1, max_iter=10, random_state=0).fit(
        unit(projection(features))
    )
    cohort = clusters.cluster_centers_[np.bincount(clusters.labels_) >= 20]
    np.savez(saved := io.BytesIO(), faces=unit(cohort).astype(np.float16))
    model = empty_model(RECIPE, projection, graph)
    return replace(model, files=model.files | {COHORT: saved.getvalue()})
