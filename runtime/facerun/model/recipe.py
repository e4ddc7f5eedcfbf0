"""The settings that a device needs to repeat what the trainer did."""

from dataclasses import dataclass, field, replace
from typing import Any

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

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Recipe":
        chip = record["chip"] | {"template_xy": tuple(map(tuple, record["chip"]["template_xy"]))}
        return replace(cls(**record), chip=ChipGeometry(**chip))
