"""Fitting a pipeline's steps on some photos and matching others against them. Training and evaluation share it."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sklearn

from facerun.classifiers.gallery import Gallery
from facerun.core.arrays import Floats, Indices
from facerun.model.recipe import build_classifier
from facetrain.pipelines import Pipeline
from facetrain.subspace import UNLABELLED, ConstrainedKMeans, LinearStep, UnitScale
from facetrain.training.samples import Samples

MAX_KEYPOINTS = 10_000  # to fit on; far more than a hundred axes need


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    steps: tuple[LinearStep, ...]
    embeddings: Samples  # of every photo, whether fitted on or not
    train: Indices  # the photos fitted on
    labels: Indices  # theirs, with the clustering's in place of UNLABELLED


# Fits by the steps that led to them, so that pipelines which begin alike share the work. One for each training set.
Memo = dict[tuple[Any, ...], Fit]


def fit(pipeline: Pipeline, samples: Samples, train: Indices, labels: Indices, memo: Memo | None = None) -> Fit:
    """Fit on the photos `train`, which have `labels`, and embed every photo."""
    memo = {} if memo is None else memo
    usable = (samples.counts[train] > 0) & ((labels != UNLABELLED) | pipeline.semi_supervised)
    state = Fit((), samples, train[usable], labels[usable])
    path: tuple[Any, ...] = (usable.tobytes(), labels.tobytes())
    with sklearn.config_context(assume_finite=True):
        for step in (*pipeline.steps, UnitScale()) if pipeline.steps else ():
            settings = dict(vars(step))
            size = settings.pop("n_components", None)
            family = (*path, type(step), *settings.items())
            path = (*family, type(size), size)
            if path not in memo:
                nested = isinstance(size, int) and step.nested
                if nested and family in memo and vars(memo[family].steps[-1])["n_components"] >= size:
                    memo[path] = _truncated(memo[family], size)
                else:
                    memo[path] = _after(copy.copy(step), state)
                    if nested:
                        memo[family] = memo[path]
            state = memo[path]
    return state


def _truncated(state: Fit, size: int) -> Fit:
    embeddings = state.embeddings.mapped(lambda rows: np.ascontiguousarray(rows[:, :size]))
    return replace(state, steps=(*state.steps[:-1], state.steps[-1].truncated(size)), embeddings=embeddings)


def _after(step: Any, state: Fit) -> Fit:
    samples, train, labels = state.embeddings, state.train, state.labels
    if samples.counts.max() > 1:
        # Whole people, because LPP joins keypoints of one person.
        order = np.argsort(np.random.default_rng(0).permutation(labels.max() + 1)[labels], kind="stable")
        order = order[np.cumsum(samples.counts[train[order]]) <= MAX_KEYPOINTS]
        train, labels = train[order], labels[order]
    step.fit(samples.only(train).rows, np.repeat(labels, samples.counts[train]))
    if isinstance(step, ConstrainedKMeans):
        return replace(state, labels=step.transduction_)
    return replace(state, steps=(*state.steps, step), embeddings=samples.mapped(step.transform))


def distances(pipeline: Pipeline, state: Fit, probes: Indices, people: int) -> Floats:
    """Return (probes, people) with the training photos as the gallery; infinite where either has no rows."""
    result = np.full((len(probes), people), np.inf, np.float32)
    usable = np.flatnonzero(state.embeddings.counts[probes])
    if len(usable) and len(state.train):
        gallery = Gallery.of([str(label) for label in state.labels.tolist()], state.embeddings.of(state.train))
        classify = build_classifier(pipeline.recipe(pipeline.geometry), gallery)
        result[np.ix_(usable, np.array(gallery.names).astype(np.intp))] = classify(state.embeddings.of(probes[usable]))
    return result


def named_only(state: Fit, labels: Indices) -> Fit:
    """Return the fit without the photos that only the clustering named; `labels` covers every photo."""
    named = labels[state.train] != UNLABELLED
    return replace(state, train=state.train[named], labels=state.labels[named])


def nearest(table: Floats) -> Indices:
    """Return each probe's nearest person, or UNLABELLED for one that could not be compared."""
    return np.where(np.isfinite(table.min(axis=1)), table.argmin(axis=1), UNLABELLED)
