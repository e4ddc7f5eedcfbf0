"""A model as a value: what its folder holds."""

from dataclasses import dataclass

from facerun.classifiers.gallery import Gallery
from facerun.model.recipe import Recipe

DEFAULT_PIPELINE = "distilled"
SUBSPACE_ONNX, SUBSPACE_NPZ, NETWORK = "subspace.onnx", "subspace.npz", "network.onnx"


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    recipe: Recipe
    threshold: float  # a face nearer than this gets the name
    space: str  # Embeddings compare only between models with the same space.
    fitted_on_household: bool  # whether the subspace or threshold was learned from the gallery's people
    files: dict[str, bytes]  # SUBSPACE_ONNX or SUBSPACE_NPZ, and NETWORK for a network feature
    gallery: Gallery
