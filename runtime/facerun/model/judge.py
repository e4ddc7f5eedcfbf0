"""From distances to a name, or to none."""

from dataclasses import dataclass

import numpy as np

from facerun.arrays import Floats
from facerun.classifiers import build_classifier
from facerun.model.gallery import STRANGER, Gallery
from facerun.model.model import Model


@dataclass(frozen=True, slots=True)
class Verdict:
    name: str | None
    nearest: str | None
    distance: float


class Judge:
    def __init__(self, model: Model) -> None:
        gallery = model.gallery
        self.threshold, self._recipe = model.threshold, model.recipe
        self.names = [name for name in gallery.names if name != STRANGER]
        self._is_stranger = np.array([name == STRANGER for name in gallery.names])
        self._has_strangers = len(self.names) < len(gallery.names)
        self._components = gallery.embeddings.shape[1]
        self._classify = build_classifier(model.recipe, gallery) if self.names else None

    def distances(self, sample: Floats, *, judgeable: bool = True) -> Floats:
        """Return the distance to each of `names`.

        Whatever else forbids a name adds the threshold to them all, so that one cut still separates
        the named from the unnamed.
        """
        if self._classify is None:
            return np.zeros(0, np.float32)
        if not len(sample):
            sample, judgeable = np.zeros((1, self._components), np.float32), False
        distances = self._classify([sample])[0]
        if self._has_strangers:
            judgeable = judgeable and not self._is_stranger[distances.argmin()]
            distances = distances[~self._is_stranger]
        return distances if judgeable else distances + np.float32(1.001 * self.threshold)

    def verdict(self, distances: Floats) -> Verdict:
        if not self.names:
            return Verdict(None, None, 2 * self.threshold)
        index = distances.argmin()
        nearest, distance = self.names[index], float(distances[index])
        return Verdict(nearest if distance < self.threshold else None, nearest, distance)

    def apart(self, sample: Floats, earlier: Floats) -> float:
        """Return a sample's distance, in thresholds, from a person enrolled with one earlier sample."""
        distance = build_classifier(self._recipe, Gallery.of(["earlier"], [earlier]))([sample])[0, 0]
        return float(distance) / max(self.threshold, 1e-9)
