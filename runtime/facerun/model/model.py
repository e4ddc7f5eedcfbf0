"""A model as a value: what its folder holds."""

import hashlib
import json
from dataclasses import asdict, dataclass

from facerun.model.gallery import Gallery
from facerun.model.projection import Projection
from facerun.model.recipe import Recipe

SUBSPACE_ONNX, SUBSPACE_NPZ, NETWORK = "subspace.onnx", "subspace.npz", "network.onnx"


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    recipe: Recipe
    threshold: float  # a face nearer than this gets the name
    space: str  # Embeddings compare only between models with the same space; see `space_of`.
    fitted_on_household: bool  # whether the subspace or threshold was learned from the gallery's people
    files: dict[str, bytes]  # SUBSPACE_ONNX or SUBSPACE_NPZ, and NETWORK for a network feature
    gallery: Gallery


def space_of(recipe: Recipe, projection: Projection, network: bytes = b"") -> str:
    """Return a fingerprint of everything between a face and its embedding, whatever the file format."""
    front = [asdict(recipe.chip), recipe.light, recipe.feature, recipe.feature_settings, projection.digest()]
    return hashlib.sha256(json.dumps(front, sort_keys=True).encode() + network).hexdigest()[:32]
