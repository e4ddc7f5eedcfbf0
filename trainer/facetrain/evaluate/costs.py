"""What a pipeline costs: time to train, time a face on the device, and size."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from facerun.classifiers.gallery import Gallery
from facerun.core.arrays import Indices, Pixels
from facerun.model.embedder import Embedder
from facerun.model.model import Model
from facerun.model.recipe import build_classifier
from facetrain.data.splits import Split
from facetrain.evaluate.trials import fit_split
from facetrain.export import build_model
from facetrain.pipelines import Pipeline
from facetrain.training.fitting import Fit
from facetrain.training.samples import Samples

_TIMED_FACES = 40


@dataclass(frozen=True, slots=True, eq=False)
class Costs:
    fit: Fit
    train_s: float  # one fit, from features
    face_ms: float  # features, projection and matching, from a chip
    match_ms: float  # matching alone
    model_bytes: int


def measure(pipeline: Pipeline, chips: Sequence[Pixels], samples: Samples, labels: Indices, split: Split) -> Costs:
    """Train and export on one split, then run the model as a device does. All on one thread."""
    with threadpool_limits(1):
        start = time.perf_counter()
        state = fit_split(pipeline, samples, labels, split)
        train_s = time.perf_counter() - start
        gallery = Gallery.of([str(label) for label in state.labels], state.embeddings.of(state.train))
        model = build_model(pipeline, pipeline.geometry, state.steps, gallery, 0, "npz")
        probes = split.test[samples.counts[split.test] > 0]
        face_ms, match_ms = _device_times(model, [chips[index] for index in probes[:: 1 + len(probes) // _TIMED_FACES]])
    return Costs(state, train_s, face_ms, match_ms, sum(map(len, model.files.values())) + len(gallery.to_npz()))


def _device_times(model: Model, chips: Sequence[Pixels]) -> tuple[float, float]:
    embed, classify = Embedder(model), build_classifier(model.recipe, model.gallery)
    times = []
    for chip in chips:
        start = time.perf_counter()
        embedding = embed(chip)
        middle = time.perf_counter()
        classify([embedding])
        end = time.perf_counter()
        times.append((end - start, end - middle))
    face_ms, match_ms = 1000 * np.median(times or [(0, 0)], axis=0)
    return float(face_ms), float(match_ms)
