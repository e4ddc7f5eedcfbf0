"""All that is found out about one face in a photo, of which other products' APIs ask more than a name."""

import math
from dataclasses import dataclass

import numpy as np

from facerun.core.arrays import Floats
from facerun.core.results import Face, Sample
from facerun.model.matcher import Matcher
from facerun.vision.detect import FOUND, Detection


@dataclass(frozen=True, slots=True, eq=False)
class Examined:
    face: Face
    sample: Sample
    distances: Floats  # to each of the matcher's names
    matcher: Matcher
    detection: Detection | None  # None for a photo that was given as one face
    scale: float  # pixels of the photo to one of the detection's

    @property
    def probability(self) -> float:
        """That this is a face: at least 0.9, since whatever is less sure is not reported."""
        return round(1 - 0.1 * math.exp((FOUND - self.detection.score) / 3), 5) if self.detection else 1.0

    @property
    def landmarks(self) -> list[list[int]]:
        return np.rint(self.detection.landmarks_xy * self.scale).astype(int).tolist() if self.detection else []

    def corners(self) -> dict[str, int]:
        x, y, width, height = self.face.box
        return {"x_min": x, "y_min": y, "x_max": x + width, "y_max": y + height}

    def scores(self) -> list[tuple[str, float]]:
        """Return everybody with their `Matcher.score`, best first. Only the first can be a match."""
        ranked = [(self.matcher.names[at], float(self.distances[at])) for at in np.argsort(self.distances).tolist()]
        floor = self.matcher.threshold
        return [
            (name, self.matcher.score(max(distance, floor * bool(rank))))
            for rank, (name, distance) in enumerate(ranked)
        ]

    def score_against(self, other: Sample) -> float:
        """Return the score of this face for a person who is enrolled with the other alone."""
        if not (self.sample.usable and other.usable):
            return 0.0
        return self.matcher.score(self.matcher.apart(other.embedding, [self.sample.embedding]) * self.matcher.threshold)
