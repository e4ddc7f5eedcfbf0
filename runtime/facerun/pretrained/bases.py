"""Pretrained pipelines: a projection and score statistics from many other people, with nobody enrolled yet."""

from dataclasses import replace
from pathlib import Path

from facerun.classifiers.gallery import Gallery
from facerun.core.errors import UsageError
from facerun.core.network import shipped
from facerun.model.folder import read_model
from facerun.model.model import NETWORK, SUBSPACE_NPZ, Model
from facerun.model.projection import Projection
from facerun.model.recipe import Recipe
from facerun.pretrained.networks import Feeding, resnet_graph
from facerun.pretrained.stored import space_of, to_npz

SHIPPED, NEED_WEIGHTS = ("distilled", "fusion"), ("resnet", "onnx")


def check_weights(name: str, weights: Path | None) -> None:
    if weights and name not in NEED_WEIGHTS:
        raise UsageError(
            f"{name} has no network of yours, so it takes no --weights. Add --pipeline resnet or --pipeline onnx."
        )


def base_model(
    name: str, weights: Path | None = None, false_accept: float = 0.01, feeding: Feeding | None = None
) -> Model:
    """Return a pretrained pipeline as a model with an empty gallery."""
    if name not in NEED_WEIGHTS:
        model = read_model(shipped(name))
    elif weights is None:
        raise UsageError(f"{name} needs its network: add --weights FILE.")
    elif name == "resnet":
        statistics = read_model(shipped(name))
        model = empty_model(
            statistics.recipe, Projection.from_npz(statistics.files[SUBSPACE_NPZ]), resnet_graph(weights)
        )
    else:
        from facerun.pretrained.foreign import any_embedder

        recipe, graph = any_embedder(weights, feeding or Feeding())
        model = empty_model(recipe, Projection(), graph)
    settings = model.recipe.classifier_settings | {"false_accept": false_accept}
    return replace(model, recipe=replace(model.recipe, classifier_settings=settings))


def empty_model(recipe: Recipe, projection: Projection, network: bytes = b"") -> Model:
    files = {SUBSPACE_NPZ: to_npz(projection)} | ({NETWORK: network} if network else {})
    return Model(recipe, 1.0, space_of(recipe, projection, network), False, files, Gallery.of([], []))
