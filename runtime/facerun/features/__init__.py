"""Features: from a chip to rows of numbers.

A feature is a module here with `build(side, **feature_settings) -> Extractor`.
"""

from collections.abc import Callable

from facerun.core.arrays import Floats, Pixels

# uint8 chip in, float32 (rows, features) out: one row, or one a keypoint and so perhaps none.
Extractor = Callable[[Pixels], Floats]
