"""A projection as a model folder stores it, and the fingerprint of the embeddings that it gives."""

import hashlib
import io
import json

import numpy as np

from facerun.model.projection import Projection
from facerun.model.recipe import Recipe


def to_npz(projection: Projection) -> bytes:
    buffer = io.BytesIO()
    if projection.mean is None or projection.components is None:
        np.savez(buffer)
    else:
        with np.errstate(over="ignore"):
            halves = projection.components.astype(np.float16)
        exact = np.array_equal(halves, projection.components)
        np.savez(buffer, mean=projection.mean, components=halves if exact else projection.components)
    return buffer.getvalue()


def space_of(recipe: Recipe, projection: Projection, network: bytes = b"") -> str:
    """Return a fingerprint of everything between a face and its embedding, whatever the file format."""
    arrays = [array.astype("<f4") for array in (projection.mean, projection.components) if array is not None]
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    front = [recipe.to_json()["chip"], recipe.light, recipe.feature, recipe.feature_settings, digest]
    return hashlib.sha256(json.dumps(front, sort_keys=True).encode() + network).hexdigest()[:32]
