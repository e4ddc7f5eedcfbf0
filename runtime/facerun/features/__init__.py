"""Features: from a chip to rows of numbers.

A feature is a module here with `build(side, **feature_settings) -> Extractor`.
"""

from collections.abc import Callable

from facerun.arrays import Floats, Pixels
from facerun.features.light import LIGHTS
from facerun.model.recipe import Recipe
from facerun.network import Network
from facerun.stages import builder

# uint8 chip in, float32 (rows, features) out: one row, or one a keypoint and so perhaps none.
Extractor = Callable[[Pixels], Floats]


def build_extractor(recipe: Recipe, network: Network | None = None) -> Extractor:
    """Return the recipe's light normalisation followed by its feature. Only network features take a `network`."""
    settings = recipe.feature_settings | ({"network": network} if network else {})
    light, extract = LIGHTS[recipe.light], builder(__name__, recipe.feature)(recipe.chip.side, **settings)
    return lambda chip: extract(light(chip))
