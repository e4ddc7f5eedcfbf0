"""From a chip to its embedding, with a stored model's own feature and subspace."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.core.network import Network, load_network
from facerun.core.results import Sample
from facerun.core.stages import stage
from facerun.model.model import NETWORK, SUBSPACE_NPZ, SUBSPACE_ONNX, Model
from facerun.model.projection import Projection
from facerun.model.recipe import build_extractor
from facerun.vision.detect import Detection
from facerun.vision.view import View, grade, view_of


class Embedder:
    def __init__(self, model: Model, threads: int = 1) -> None:
        files = model.files
        self.geometry, self._min_confidence = model.recipe.chip, model.recipe.min_confidence
        self.extract = build_extractor(
            model.recipe, load_network(files[NETWORK], threads) if NETWORK in files else None
        )
        self.project: Network = (
            Projection.from_npz(files[SUBSPACE_NPZ])
            if SUBSPACE_NPZ in files
            else load_network(files[SUBSPACE_ONNX], threads, is_one_matrix=True)
        )

    def view(self, image: Pixels, face: Detection) -> View:
        with stage("align"):
            return view_of(image, face, self.geometry)

    def samples(self, views: Sequence[View]) -> list[Sample]:
        """Embed and grade several faces. The projection's matrix, which may be megabytes, is read once."""
        with stage("features"):
            features = [self.extract(view.chip) for view in views]
            grades = [grade(view, self._confidence(rows)) for view, rows in zip(views, features, strict=True)]
        with stage("project"):
            embeddings = self._projected(np.concatenate(features)) if views else np.zeros(0)
        counts = [len(rows) for rows in features]
        return [
            Sample(embeddings[end - count : end], quality, reason if count else "the face has no keypoint")
            for count, end, (quality, reason) in zip(counts, accumulate(counts), grades, strict=True)
        ]

    def __call__(self, chip: Pixels) -> Floats:
        """Return float32 (rows, components). A chip with no keypoint gives no row."""
        return self._projected(self.extract(chip))

    def _confidence(self, features: Floats) -> float | None:
        return float(np.linalg.norm(features)) / self._min_confidence if self._min_confidence else None

    def _projected(self, features: Floats) -> Floats:
        return self.project(features) if len(features) else features
