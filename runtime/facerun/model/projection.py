"""The subspace: every linear step of a pipeline, folded into one."""

import io
from dataclasses import dataclass

import numpy as np

from facerun.core.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    """embedding = (features - mean) @ components.T, or the features themselves where there is no subspace."""

    mean: Floats | None = None  # (features,)
    components: Floats | None = None  # (components, features)

    def __call__(self, features: Floats) -> Floats:
        if self.mean is None or self.components is None:
            return features
        return (features - self.mean) @ self.components.T

    @classmethod
    def from_npz(cls, data: bytes) -> "Projection":
        with np.load(io.BytesIO(data)) as arrays:
            return cls(**{name: np.ascontiguousarray(arrays[name], np.float32) for name in arrays})
