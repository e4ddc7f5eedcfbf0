"""From a chip to its embedding, with a stored model's own feature and subspace."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import Network, load_network
from facerun.core.stages import stage
from facerun.model.model import NETWORK, SUBSPACE_NPZ, SUBSPACE_ONNX, Model
from facerun.model.projection import Projection
from facerun.model.recipe import build_extractor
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
        with stage("align"):
            return view_of(image, face, self.geometry)

    def many(self, chips: Sequence[Pixels]) -> list[Floats]:
        """The projection's matrix, which is megabytes, is read once."""
        if not chips:
            return []
        with stage("features"):
            features = [self.extract(chip) for chip in chips]
        with stage("project"):
            rows = np.concatenate(features)
            embeddings = self.project(rows) if len(rows) else rows
        ends = accumulate(len(one) for one in features)
        return [embeddings[end - len(one) : end] for one, end in zip(features, ends, strict=True)]

    def __call__(self, chip: Pixels) -> Floats:
        """Return float32 (rows, components). A chip with no keypoint gives no row."""
        return self.many([chip])[0]
