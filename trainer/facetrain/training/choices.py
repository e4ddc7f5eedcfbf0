"""From what the user asked for to a pipeline, refusing with the reason whatever makes no sense."""

import difflib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from facerun.core.errors import UsageError
from facerun.pretrained.bases import NEED_WEIGHTS, base_model, check_weights
from facerun.pretrained.networks import Feeding
from facetrain.pipelines import LDP, PIPELINES, THRESHOLDED, Pipeline
from facetrain.subspace import GramPCA

_OF_KEYPOINTS = {"match": "cosine", "bhattacharyya": "none"}  # with the one metric that each has


@dataclass(frozen=True, slots=True)
class Choices:
    classifier: str | None = None
    metric: str | None = None
    light: str | None = None
    components: int | float | None = None  # a float is a share of the count
    coding: str | None = None
    paper: bool = False
    weights: Path | None = None
    false_accept: float = 0.01
    channels: str | None = None  # these three as in `Feeding`
    scaling: str | None = None
    photos: Path | None = None


def choose(name: str, choices: Choices) -> Pipeline:
    if name not in PIPELINES:
        guess = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name.lower(), PIPELINES, 1))
        raise UsageError(f"There is no pipeline {name!r}.{guess} 'facetrain pipelines' lists them.")
    pipeline = PIPELINES[name]
    check_weights(name, choices.weights)
    if (choices.channels or choices.scaling) and not choices.weights:
        raise UsageError("--channels and --scaling go with --pipeline onnx and its --weights.")
    if pipeline.pretrained:
        return _pretrained(pipeline, choices)
    if choices.paper:
        pipeline = pipeline.as_in_paper()
    if choices.coding:
        if name not in ("ldp", "ldp-pca"):
            raise UsageError(f"{name} has no derivative patterns, so it takes no --coding. Use ldp or ldp-pca.")
        gain = {"sign": LDP, "threshold": THRESHOLDED}[choices.coding].settings["gain"]
        if choices.coding != pipeline.feature.settings["coding"]:
            pipeline = pipeline.but(feature=pipeline.feature.but(coding=choices.coding, gain=gain))
    if choices.components and not pipeline.counted:
        raise UsageError(f"{name} has no mask or subspace, so it takes no --components.")
    if isinstance(choices.components, float) and pipeline.counted is not GramPCA:
        raise UsageError(f"A share of the components applies to PCA only. Give {name} a count, as in --components 40.")
    classifier = choices.classifier or pipeline.classifier
    metric = _metric(pipeline, classifier, choices.metric)
    return pipeline.but(
        components=choices.components, classifier=classifier, metric=metric, light=choices.light or pipeline.light
    )


def choose_several(names: list[str], choices: Choices) -> list[Pipeline]:
    """As `choose`. "all" stands for every pipeline that needs no weights and takes these settings."""
    # Beside a network, the other pipelines are not the ones that --weights is meant for.
    others = replace(choices, weights=None, channels=None, scaling=None) if set(names) & set(NEED_WEIGHTS) else choices
    chosen = {name: choose(name, choices if name in NEED_WEIGHTS else others) for name in names if name != "all"}
    for name in PIPELINES if "all" in names else ():
        with suppress(UsageError):
            if name not in NEED_WEIGHTS:
                chosen[name] = choose(name, others)
    if not chosen:
        raise UsageError("No pipeline fits these options. 'facetrain pipelines' lists them.")
    return list(chosen.values())


def _pretrained(pipeline: Pipeline, choices: Choices) -> Pipeline:
    for option in ("classifier", "metric", "light", "components", "coding", "paper"):
        if getattr(choices, option):
            raise UsageError(
                f"{pipeline.name} is pretrained and calibrated for fixed settings, so it takes no --{option}. "
                "Choose one of the papers' pipelines, as in --pipeline gabor-lda."
            )
    feeding = Feeding(choices.channels, choices.scaling, choices.photos)
    return replace(pipeline, base=base_model(pipeline.name, choices.weights, choices.false_accept, feeding))


def _metric(pipeline: Pipeline, classifier: str, asked: str | None) -> str:
    name = pipeline.name
    if pipeline.has_keypoints:
        if classifier not in _OF_KEYPOINTS:
            raise UsageError(
                f"{name} gives a set of keypoints, and {classifier} needs one vector. Use match or bhattacharyya."
            )
        if asked and asked != _OF_KEYPOINTS[classifier]:
            raise UsageError(f"{classifier} has a distance of its own, so it takes no --metric {asked}.")
        return _OF_KEYPOINTS[classifier]
    if classifier in _OF_KEYPOINTS:
        raise UsageError(
            f"{classifier} compares sets of keypoints, and {name} gives one vector a face. Use nn, nc or nfl."
        )
    metric = asked or pipeline.metric
    if metric == "chi2" and (pipeline.feature.module != "patterns" or pipeline.steps):
        raise UsageError(f"chi2 compares raw histograms, and {name} gives signed values. Use l1, l2 or cosine.")
    if metric == "chi2" and classifier == "nfl":
        raise UsageError(
            "A feature line runs through negative counts, which chi2 cannot compare. Use --metric l1, l2 or cosine."
        )
    return metric
