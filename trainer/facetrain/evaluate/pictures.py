"""Pictures of what a pipeline learned, and of whom it confuses."""

from collections.abc import Callable

import cv2
import numpy as np
from matplotlib.figure import Figure

from facerun.core.arrays import Floats, Indices
from facerun.features.gabor import ORIENTATIONS, SCALES
from facerun.features.sift import PATCH
from facetrain.evaluate.page import image, paragraph
from facetrain.export import fold
from facetrain.pipelines import Pipeline
from facetrain.subspace.masks import Mask
from facetrain.training.fitting import Fit

_SHOWN = 6


def _square(values: Floats) -> Floats:
    return values.reshape(round(len(values) ** 0.5), -1)


def _weight_by_place(component: Floats, planes: int, bins: int) -> Floats:
    return _square(np.sqrt(np.square(component).reshape(planes, -1, bins).sum(axis=(0, 2))))


# For each feature: what the picture of a component shows, and how to draw it.
_VIEWS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "pixels": ("as images", _square),
    "dct": ("as images", lambda component: cv2.idct(_square(component))),
    "gabor": (
        "weight at each place of the face",
        lambda component: _weight_by_place(component, SCALES * ORIENTATIONS, 1),
    ),
    "patterns": ("weight of each region of the face", lambda component: _weight_by_place(component, 4, 256)),
    "sift": ("horizontal gradients of the patch", lambda component: _square(component[: (PATCH - 2) ** 2])),
}


def learned(pipeline: Pipeline, state: Fit) -> str:
    components = fold(state.steps).components
    if components is None:
        return paragraph("Nothing is fitted on these photos: they only fill the gallery.")
    meaning, draw = _VIEWS[pipeline.feature.module]
    tiles = {str(number): draw(component) for number, component in enumerate(components[:_SHOWN], 1)}
    title = f"Leading components, {meaning}"
    if any(isinstance(step, Mask) for step in state.steps):
        tiles, title = (
            {"DCT mask": _square(np.abs(components).max(axis=0) > 0)} | tiles,
            f"Kept coefficients in white. {title}",
        )
    figure = Figure(figsize=(1.3 * len(tiles), 1.6))
    figure.suptitle(title, fontsize="medium", y=1.05)
    for axes, (name, tile) in zip(figure.subplots(1, len(tiles), squeeze=False)[0], tiles.items(), strict=True):
        axes.imshow(tile, cmap="gray", interpolation="none")
        axes.set_title(name, fontsize="small")
        axes.set_axis_off()
    return image(figure, title)


def confusion_map(counts: Indices, names: list[str]) -> str:
    """Draw the mistakes only, since the diagonal would outshine them."""
    figure = Figure(figsize=(5, 4.4))
    axes = figure.add_subplot(xlabel="nearest person", ylabel="right person")
    mistakes = counts * ~np.eye(len(counts), dtype=bool)
    figure.colorbar(
        axes.imshow(mistakes, cmap="Reds", interpolation="none" if len(names) < 200 else "auto"),
        label="mistakes",
        shrink=0.7,
    )
    shown = [name[:20] for name in names] if len(names) <= 40 else []
    axes.set_xticks(range(len(shown)), shown, rotation=90, fontsize=6, parse_math=False)
    axes.set_yticks(range(len(shown)), shown, fontsize=6, parse_math=False)
    return image(figure, "Who was taken for whom")
