"""From distances to a name, or to none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facerun.classifiers.gallery import STRANGER, Gallery
from facerun.core.arrays import Floats
from facerun.core.stages import stage
from facerun.model.model import Model
from facerun.model.recipe import build_classifier


@dataclass(frozen=True, slots=True)
class Match:
    name: str | None
    nearest: str | None
    distance: float


class Matcher:
    def __init__(self, model: Model) -> None:
        gallery = model.gallery
        self.threshold, self._recipe = model.threshold, model.recipe
        self.names = [name for name in gallery.names if name != STRANGER]
        self._is_stranger = np.array([name == STRANGER for name in gallery.names])
        self._has_strangers = len(self.names) < len(gallery.names)
        self._components = gallery.embeddings.shape[1]
        self._classify = build_classifier(model.recipe, gallery) if self.names else None

    def distances(self, sample: Floats, *, usable: bool = True) -> Floats:
        """Return the distance to each of `names`.

        Whatever else forbids a name adds the threshold to them all, so that one cut still separates
        the named from the unnamed.
        """
        if self._classify is None:
            return np.zeros(0, np.float32)
        if not len(sample):
            sample, usable = np.zeros((1, self._components), np.float32), False
        with stage("match"):
            distances = self._classify([sample])[0]
        if self._has_strangers:
            usable = usable and not self._is_stranger[distances.argmin()]
            distances = distances[~self._is_stranger]
        return distances if usable else distances + np.float32(1.001 * self.threshold)

    def match(self, distances: Floats) -> Match:
        if not self.names:
            return Match(None, None, 2 * self.threshold)
        index = distances.argmin()
        nearest, distance = self.names[index], float(distances[index])
        return Match(nearest if distance < self.threshold else None, nearest, distance)

    def score(self, distance: float) -> float:
        """Return a distance as other products want it: from 0.7 to 1 for a face that is named, else under 0.4.

        Their clients take 0.45, 0.6 or 0.67 for a match by default, and Double Take shows a name from 0.4.
        """
        if distance < self.threshold:
            return round(1 - 0.3 * (distance / self.threshold) ** 4, 5)
        return round(0.39 * (self.threshold / distance) ** 4, 5) if distance else 0.0

    def apart(self, sample: Floats, earlier: Sequence[Floats]) -> float:
        """Return the least distance, in thresholds, of the earlier samples from a person enrolled with this one."""
        zeros = np.zeros(len(sample), np.intp)
        distances = build_classifier(self._recipe, Gallery(("now",), sample, zeros, zeros))(earlier)
        return float(distances.min()) / max(self.threshold, 1e-9)
