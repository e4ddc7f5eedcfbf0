"""From a chip to its embedding, with a stored model's own feature and subspace."""

from collections.abc import Sequence

import numpy as np

from facerun.arrays import Floats, Pixels
from facerun.features import build_extractor
from facerun.model.model import NETWORK, SUBSPACE_NPZ, SUBSPACE_ONNX, Model
from facerun.model.projection import Projection
from facerun.network import Network, load_network
from facerun.vision.detect import Detection
from facerun.vision.view import View, view_of


class Embedder:
    def __init__(self, model: Model, threads: int = 1) -> None:
        files = model.files
        self.geometry = model.recipe.chip
        self.extract = build_extractor(
            model.recipe, load_network(files[NETWORK], threads) if NETWORK in files else None
        )
        self.project: Network = (
            Projection.from_npz(files[SUBSPACE_NPZ])
            if SUBSPACE_NPZ in files
            else load_network(files[SUBSPACE_ONNX], threads)
        )

    def view(self, image: Pixels, face: Detection) -> View:
        return view_of(image, face, self.geometry)

    def many(self, chips: Sequence[Pixels]) -> list[Floats]:
        """As one call a chip, but the projection's matrix, which is megabytes, is read once."""
        if len(chips) < 2:
            return [self(chip) for chip in chips]
        features = [self.extract(chip) for chip in chips]
        return np.split(self._projected(np.concatenate(features)), np.cumsum([len(rows) for rows in features[:-1]]))

    def __call__(self, chip: Pixels) -> Floats:
        """Return float32 (rows, components). A chip with no keypoint gives no row."""
        return self._projected(self.extract(chip))

    def _projected(self, features: Floats) -> Floats:
        return self.project(features) if len(features) else features
