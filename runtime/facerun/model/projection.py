"""The subspace: every linear step of a pipeline, folded into one."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np

from facerun.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    """embedding = (features - mean) @ components.T, or the features themselves where there is no subspace."""

    mean: Floats | None = None  # (features,)
    components: Floats | None = None  # (components, features)

    def __call__(self, features: Floats) -> Floats:
        if self.mean is None or self.components is None:
            return features
        return (features - self.mean) @ self.components.T

    def digest(self) -> str:
        arrays = [array.astype("<f4") for array in (self.mean, self.components) if array is not None]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def to_npz(self) -> bytes:
        buffer = io.BytesIO()
        if self.mean is None or self.components is None:
            np.savez(buffer)
        else:
            with np.errstate(over="ignore"):
                halves = self.components.astype(np.float16)
            exact = np.array_equal(halves, self.components)
            np.savez(buffer, mean=self.mean, components=halves if exact else self.components)
        return buffer.getvalue()

    @classmethod
    def from_npz(cls, data: bytes) -> "Projection":
        with np.load(io.BytesIO(data)) as arrays:
            return cls(**{name: np.ascontiguousarray(arrays[name], np.float32) for name in arrays})
