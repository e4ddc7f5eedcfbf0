"""One person's stay in view, and the evidence on who they are."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from facerun.arrays import Floats
from facerun.model.judge import Judge, Verdict
from facerun.results import Box
from facerun.vision.pose import Pose

BEST_VIEWS = 5
VIEWS_TO_NAME = 3
# A stranger gets a new try with every view, yet the rate of mistakes must hold for the visit. So the mean of all
# views, which settles as they add up, must come within the first share of the threshold, or the last few views
# each within the second. Each fresh start after a jump in the face's look moves the first toward the second.
FIRST_SHARE, LATE_SHARE = 0.97, 0.87


@dataclass(slots=True, eq=False)
class Evidence:
    """The clear views of one face."""

    count: int = 0
    best: list[tuple[float, Floats]] = field(default_factory=list)  # merit and embedding, best first
    _weight: float = 0.0
    _total: Floats | float = 0.0
    _recent: deque[Floats] = field(default_factory=lambda: deque(maxlen=VIEWS_TO_NAME))

    def add(self, sample: Floats, merit: float, distances: Floats) -> None:
        self.count += 1
        self.best = sorted([*self.best, (merit, sample)], key=lambda view: -view[0])[:BEST_VIEWS]
        self._weight += merit**2
        self._total = self._total + merit**2 * distances
        self._recent.append(distances)

    def verdict(self, judge: Judge, tries: int) -> Verdict:
        distances = np.asarray(self._total) / self._weight / (LATE_SHARE + (FIRST_SHARE - LATE_SHARE) / (1 + tries))
        return judge.verdict(np.minimum(distances, np.max(self._recent, axis=0) / LATE_SHARE))

    def rejudged(self, judge: Judge) -> "Evidence":
        """Return what the best views say to a changed gallery."""
        evidence = Evidence()
        for merit, sample in self.best:
            evidence.add(sample, merit, judge.distances(sample))
        return evidence


@dataclass(slots=True, eq=False)
class Visit:
    number: int
    started_s: float
    seen_s: float
    pose: Pose
    box: Box
    verdict: Verdict  # the last that agreed with `name`
    name: str | None = None
    announced: bool = False
    sightings: int = 0
    tries: int = 0  # earlier starts on this track that ended with no name
    evidence: Evidence = field(default_factory=Evidence)
    last_sample: Floats | None = None  # the latest view that was surely this person
    checked_s: float = -np.inf
    checked_look: Floats | None = None
    doubted_s: float | None = None  # since when the face may be someone else's
    strikes: int = 0  # checks in a row that did not look like this person

    @property
    def samples(self) -> tuple[Floats, ...]:
        return tuple(sample for _, sample in self.evidence.best)
