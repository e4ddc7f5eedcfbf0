"""Names for the array types that stages exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]  # uint8; (height, width) grey or (height, width, 3) BGR
Floats = NDArray[Any]  # float32 unless a docstring says otherwise
Indices = NDArray[np.intp]
