"""From a chip to its embedding, with a stored model's own feature and subspace."""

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

    def __call__(self, chip: Pixels) -> Floats:
        """Return float32 (rows, components). A chip with no keypoint gives no row."""
        features = self.extract(chip)
        return self.project(features) if len(features) else features
