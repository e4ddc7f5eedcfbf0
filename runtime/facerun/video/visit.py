"""One person's stay in view, and the evidence on who they are."""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from facerun.core.arrays import Floats
from facerun.core.results import Box, Sample
from facerun.model.matcher import Match, Matcher
from facerun.vision.geometry import RotatedBox

BEST_SAMPLES = 5
VIEWS_TO_NAME = 3
# A stranger gets a new try with every view, yet the rate of mistakes must hold for the visit. So the mean of all
# views, which settles as they add up, must come within the first share of the threshold, or the last few views
# each within the second. Each fresh start after a change of appearance moves the first toward the second.
FIRST_SHARE, LATE_SHARE = 0.97, 0.87


class State(Enum):
    TENTATIVE = auto()  # seen, and not yet announced
    PRESENT = auto()  # announced, and on a track
    LOST = auto()  # announced, and waiting for its face to come back
    ENDED = auto()


@dataclass(slots=True, eq=False)
class Evidence:
    """The clear views of one face."""

    count: int = 0
    best: list[Sample] = field(default_factory=list)  # best first
    _weight: float = 0.0
    _total: Floats | float = 0.0
    _recent: deque[Floats] = field(default_factory=lambda: deque(maxlen=VIEWS_TO_NAME))

    def would_keep(self, sample: Sample) -> bool:
        return len(self.best) < BEST_SAMPLES or sample.quality > self.best[-1].quality

    def add(self, sample: Sample, distances: Floats, *, keep: bool = True) -> None:
        self.count += 1
        if keep:
            self.best = sorted([*self.best, sample], key=lambda one: -one.quality)[:BEST_SAMPLES]
        self._weight += sample.quality**2
        self._total = self._total + sample.quality**2 * distances
        self._recent.append(distances)

    def match(self, matcher: Matcher, tries: int) -> Match:
        distances = np.asarray(self._total) / self._weight / (LATE_SHARE + (FIRST_SHARE - LATE_SHARE) / (1 + tries))
        return matcher.match(np.minimum(distances, np.max(self._recent, axis=0) / LATE_SHARE))

    def rematched(self, matcher: Matcher) -> "Evidence":
        """Return what the best views say to a changed gallery."""
        evidence = Evidence()
        for sample in self.best:
            evidence.add(sample, matcher.distances(sample.embedding))
        return evidence


@dataclass(slots=True, eq=False)
class Visit:
    number: int
    started_s: float
    seen_s: float
    rbox: RotatedBox
    box: Box
    match: Match  # the last that agreed with `name`
    state: State = State.TENTATIVE
    name: str | None = None
    sightings: int = 0
    is_visitor: bool = True  # False while it may be a portrait, which is named but never announced
    tries: int = 0  # earlier starts on this track that ended with no name
    evidence: Evidence = field(default_factory=Evidence)
    first_sample: Sample | None = None  # clear or not
    last_embedding: Floats | None = None  # of the latest view that was surely this person
    checked_s: float = -np.inf
    checked_template: Floats | None = None
    doubted_s: float | None = None  # since when the face may be someone else's
    strikes: int = 0  # checks in a row that did not look like this person

    @property
    def embeddings(self) -> tuple[Floats, ...]:
        return tuple(sample.embedding for sample in self.evidence.best)

    @property
    def views(self) -> list[Sample]:
        """The views that stand for the visit: those that would be enrolled, as soon as there are any."""
        return self.evidence.best or ([self.first_sample] if self.first_sample else [])
