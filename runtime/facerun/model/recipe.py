"""The settings that a device needs to repeat what the trainer did, and the stages that they name."""

from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from facerun.classifiers import Classifier
from facerun.classifiers.gallery import Gallery
from facerun.core.errors import FacerunError
from facerun.core.network import Network
from facerun.features import Extractor
from facerun.features.light import LIGHTS
from facerun.vision.align import ChipGeometry


@dataclass(frozen=True, slots=True)
class Recipe:
    pipeline: str
    chip: ChipGeometry
    feature: str  # a module of facerun.features
    # Every setting is spelt out here, so that a changed default cannot change a stored model's answers.
    feature_settings: dict[str, Any] = field(default_factory=dict)
    light: str = "none"
    classifier: str = "nn"  # a module of facerun.classifiers
    classifier_settings: dict[str, Any] = field(default_factory=dict)
    metric: str = "l2"
    min_confidence: float = (
        0.0  # Where the length of a feature is its network's confidence, a shorter one gets no name.
    )

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Recipe":
        chip = record["chip"] | {"template_xy": tuple(map(tuple, record["chip"]["template_xy"]))}
        return replace(cls(**record), chip=ChipGeometry(**chip))

    def to_json(self) -> dict[str, Any]:
        """Keys that the first release lacks are left out while unused, so that its models keep their `space`."""
        record = asdict(self)
        for table, key in ((record["chip"], "fit_in_chip"), (record, "min_confidence")):
            if not table[key]:
                del table[key]
        return record


def build_extractor(recipe: Recipe, network: Network | None = None) -> Extractor:
    """Return the recipe's light normalisation followed by its feature. Only network features take a `network`."""
    settings = recipe.feature_settings | ({"network": network} if network else {})
    light, extract = LIGHTS[recipe.light], _builder("features", recipe.feature)(recipe.chip.side, **settings)
    return lambda chip: extract(light(chip))


def build_classifier(recipe: Recipe, gallery: Gallery) -> Classifier:
    """The gallery must hold someone."""
    return _builder("classifiers", recipe.classifier)(gallery, recipe.metric, **recipe.classifier_settings)


def _builder(package: str, name: str) -> Any:
    """Only the stages in use are ever imported."""
    if not name.isidentifier() or find_spec(f"facerun.{package}.{name}") is None:
        raise FacerunError(f"This release has no stage called {name!r}. Upgrade facerun, or train the model again.")
    return import_module(f"facerun.{package}.{name}").build
