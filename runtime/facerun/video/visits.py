"""The visit logic, as a pure state machine: sightings and a time go in, and arrivals and departures come out.

    TENTATIVE ─ named, or seen for a second → PRESENT ⇄ LOST ─ not back in time → ENDED

A face that is lost, or may have become someone else's, starts afresh with no name, and rejoins the lost visit only
on evidence. So no name is inherited and none flickers.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import count
from typing import NamedTuple

from facerun.core.arrays import Floats
from facerun.core.results import Box, EventKind, Face, Sample
from facerun.model.matcher import Match, Matcher
from facerun.video.visit import LATE_SHARE, VIEWS_TO_NAME, Evidence, State, Visit
from facerun.vision.geometry import RotatedBox, within_reach

ARRIVE_S = 1.0  # A face that is still unnamed arrives after this long.
LEAVE_S = 1.5  # A visit ends this long after its last sighting.
DOUBT_S = 3.0  # A face that may have been swapped, and gives no clear view, is not its visit's for longer.
EAGER_S, RECHECK_S = 0.15, 1.0  # between checks while a face is new or in question, and once it is settled
DRIFTED = 0.4  # Under this correlation with the template at the last check, check again.
STRIKES = 3
BLIND_S = 0.55  # Of a longer gap between frames, only this much counts toward anyone's absence.


class Tolerance(NamedTuple):
    """In thresholds, how far a view may be and still count as a visit's person."""

    enrolled: float  # from the person in the gallery
    last_view: float  # from the visit's last view, which a moment ago had the same light, so this is tighter


AFTER_CHANGE, UNBROKEN = Tolerance(1.0, 0.75), Tolerance(1.1, 0.95)


class Sighting(NamedTuple):
    track: int
    rbox: RotatedBox
    box: Box
    template: Floats  # a unit vector that is cheap to get
    appearance_changed: bool
    sample: Sample | None = None  # given where `wants_sample` said so
    is_visitor: bool = True


Change = tuple[EventKind, Visit]  # with the visit as it then stood


class Visits:
    def __init__(self, matcher: Matcher, numbers: Iterator[int] | None = None, *, sparse: bool = False) -> None:
        """`sparse` says that views will be few and far between, however often time is told."""
        self._matcher, self._numbers, self._now_s = matcher, numbers or count(1), math.inf
        self._always_sparse = sparse
        self._tracked: dict[int, Visit] = {}  # by track
        self._lost: list[Visit] = []
        self._changes: list[Change] = []
        self._is_sparse = False  # whether the latest frame came long after the one before

    @property
    def open(self) -> list[Visit]:
        return [*self._tracked.values(), *self._lost]

    @property
    def faces(self) -> list[Face]:
        """The faces of the latest update, largest first."""
        faces, threshold = [], self._matcher.threshold
        for visit in (visit for visit in self._tracked.values() if visit.seen_s == self._now_s):
            name, distance = visit.name if visit.doubted_s is None else None, visit.match.distance
            withheld = name is None and distance < threshold
            faces.append(Face(name, visit.match.nearest, distance + withheld * threshold, visit.box, visit.number))
        return sorted(faces, key=lambda face: -face.box[2] * face.box[3])

    def wants_sample(self, sighting: Sighting, now_s: float) -> bool:
        """Whether this face is due to be embedded, which is the dear part."""
        visit = self._tracked.get(sighting.track)
        if not visit or visit.checked_template is None or sighting.appearance_changed:
            return True
        if not (sighting.is_visitor and visit.is_visitor) and visit.evidence.count >= VIEWS_TO_NAME:
            return sighting.is_visitor
        if 0 < visit.evidence.count < VIEWS_TO_NAME or (
            visit.doubted_s is not None and now_s - visit.doubted_s < EAGER_S
        ):
            return True
        since_s = now_s - visit.checked_s
        settled = (
            visit.state is State.PRESENT and visit.evidence.count and visit.doubted_s is None and not visit.strikes
        )
        if not sighting.is_visitor:
            return since_s >= RECHECK_S
        if since_s < EAGER_S or not settled:
            return since_s >= EAGER_S
        drifted = float(sighting.template @ visit.checked_template) < DRIFTED
        return drifted or since_s >= RECHECK_S / (1 if visit.name else 2)

    def update(self, now_s: float, sightings: Sequence[Sighting], tracks: Collection[int]) -> list[Change]:
        """`tracks` are all that are still followed, seen or not. The time never runs backwards."""
        self._now_s, blind_s = now_s, now_s - self._now_s - BLIND_S
        self._is_sparse = blind_s > 0 or self._always_sparse
        for visit in self.open if blind_s > 0 else ():
            visit.seen_s += blind_s
        for track in self._tracked.keys() - tracks:
            self._set_aside(track)
        for sighting in sightings:
            self._sight(sighting)
        for visit in list(self._lost):
            # A face that turned up in time and is not yet placed may still prove to be this one.
            unplaced_s = [
                one.started_s for one in self._tracked.values() if one.state is State.TENTATIVE and one.is_visitor
            ]
            if min([now_s, *unplaced_s]) - visit.seen_s >= LEAVE_S:
                self._end(visit)
        return self._drained()

    def reload(self, matcher: Matcher) -> list[Change]:
        """Carry on with a changed gallery. Whoever it would not name any more has left."""
        self._matcher = matcher
        for visit in self.open:
            visit.evidence, visit.checked_template = visit.evidence.rematched(matcher), None
            matches = [matcher.match(matcher.distances(embedding)) for embedding in visit.embeddings]
            if not visit.name:
                visit.match = matches[0] if matches else Match(None, None, matcher.threshold)
            elif all(match.name != visit.name for match in matches):
                self._end(visit)
        return self._drained()

    def close(self) -> list[Change]:
        for visit in sorted(self.open, key=lambda visit: visit.number):
            self._end(visit)
        return self._drained()

    def _sight(self, sighting: Sighting) -> None:
        visit = self._tracked.get(sighting.track) or self._start(sighting)
        visit.is_visitor = sighting.is_visitor
        if sighting.appearance_changed and visit.doubted_s is None and visit.last_embedding is not None:
            visit.doubted_s = self._now_s
        if sample := sighting.sample:
            distances = self._matcher.distances(sample.embedding, usable=sample.usable)
            if sample.usable:
                visit = self._weigh(visit, sighting, sample, distances)
            else:
                if visit.doubted_s is not None and self._now_s - visit.doubted_s > DOUBT_S:
                    visit = self._start(sighting)
                if visit.last_embedding is None:
                    visit.match, visit.first_sample = self._matcher.match(distances), visit.first_sample or sample
            visit.checked_s, visit.checked_template = self._now_s, sighting.template
        visit.seen_s, visit.rbox, visit.box = self._now_s, sighting.rbox, sighting.box
        visit.sightings += 1
        is_due = visit.sightings >= VIEWS_TO_NAME - self._is_sparse and self._now_s - visit.started_s >= ARRIVE_S - 1e-6
        if visit.state is State.TENTATIVE and (visit.doubted_s is None if visit.name else is_due):
            self._announce(visit, sighting)

    def _start(self, sighting: Sighting) -> Visit:
        before, now_s = self._tracked.get(sighting.track), self._now_s
        self._set_aside(sighting.track)
        visit = Visit(
            next(self._numbers), now_s, now_s, sighting.rbox, sighting.box, Match(None, None, self._matcher.threshold)
        )
        self._tracked[sighting.track], visit.is_visitor = visit, sighting.is_visitor
        if before and not before.name:
            visit.tries = before.tries + 1
            if before.state is State.TENTATIVE:  # A face whose appearance keeps changing must still arrive.
                visit.number, visit.started_s, visit.sightings = before.number, before.started_s, before.sightings
        return visit

    def _weigh(self, visit: Visit, sighting: Sighting, sample: Sample, distances: Floats) -> Visit:
        """Add a clear view to the visit that it turns out to belong to, and return that."""
        single, doubted = self._matcher.match(distances), visit.doubted_s is not None
        tolerance = AFTER_CHANGE if doubted else UNBROKEN
        # Without a name or a change of appearance there is nothing to contradict.
        if (visit.name or doubted) and not self._belongs(visit, sample, single, tolerance):
            visit.strikes += 1
            if not doubted and visit.strikes < STRIKES:
                return visit
            visit = self._start(sighting)
        if visit.state is State.TENTATIVE and visit.is_visitor:
            found = (lost for lost in self._lost if self._belongs(lost, sample, single, AFTER_CHANGE))
            visit = self._rejoin(lost, sighting) if (lost := next(found, None)) else visit
        keep = visit.evidence.would_keep(sample) and (bool(visit.name) or not self._differs(visit, sample))
        visit.evidence.add(sample, distances, keep=keep)
        visit.last_embedding, visit.doubted_s, visit.strikes = sample.embedding, None, 0
        if visit.name:
            visit.match = single if single.name == visit.name else visit.match
            return visit
        visit.match = visit.evidence.match(self._matcher, visit.tries)
        # A slow camera cannot wait for as many views. Of one that gives key frames only, a very near one will do.
        is_near = self._is_sparse and single.distance < LATE_SHARE * self._matcher.threshold
        views = 1 if is_near else VIEWS_TO_NAME - (self._now_s - visit.started_s > 0.4)
        if visit.evidence.count < views or not self._is_like(visit.match.name, single, UNBROKEN):
            return visit
        visit.name, visit.box = visit.match.name, sighting.box
        if not keep and self._differs(
            visit, sample
        ):  # The views that were kept may be of someone who stood here before.
            visit.evidence = Evidence()
            visit.evidence.add(sample, distances)
        return self._announce(visit, sighting)

    def _is_like(self, name: str | None, single: Match, tolerance: Tolerance) -> bool:
        return bool(name) and single.nearest == name and single.distance < tolerance.enrolled * self._matcher.threshold

    def _belongs(self, visit: Visit, sample: Sample, single: Match, tolerance: Tolerance) -> bool:
        if self._is_like(visit.name, single, tolerance):
            return True
        if visit.last_embedding is None or (visit.name and single.name):
            return False
        return self._matcher.apart(sample.embedding, [visit.last_embedding]) < tolerance.last_view

    def _differs(self, visit: Visit, sample: Sample) -> bool:
        """Whether a view is unlike each of those that would be enrolled from the visit."""
        return bool(visit.embeddings) and self._matcher.apart(sample.embedding, visit.embeddings) >= 1

    def _announce(self, visit: Visit, sighting: Sighting) -> Visit:
        """Report an arrival or a late name, unless this is a lost visit come back."""
        if not visit.is_visitor:
            return visit
        for lost in self._lost if visit.state is State.TENTATIVE else ():
            if lost.name != visit.name or not (visit.name or within_reach(lost.rbox, visit.rbox, 3)):
                continue
            differs = bool(visit.evidence.best) and all(self._differs(lost, one) for one in visit.evidence.best)
            # A model with a threshold of 0 can tell nobody apart, so there the place decides.
            if visit.name or not differs or not self._matcher.threshold:
                self._rejoin(lost, sighting)
                if visit.evidence.best:
                    lost.evidence, lost.last_embedding, lost.tries = visit.evidence, visit.last_embedding, visit.tries
                elif lost.evidence.best:
                    lost.doubted_s = self._now_s
                return lost
        kind: EventKind = "arrived" if visit.state is State.TENTATIVE else "identified"
        visit.state = State.PRESENT
        self._changes.append((kind, copy(visit)))
        return visit

    def _rejoin(self, lost: Visit, sighting: Sighting) -> Visit:
        self._lost.remove(lost)
        self._tracked[sighting.track] = lost
        lost.state, lost.seen_s, lost.doubted_s, lost.strikes = State.PRESENT, self._now_s, None, 0
        return lost

    def _set_aside(self, track: int) -> None:
        if (visit := self._tracked.pop(track, None)) and visit.state is State.PRESENT:
            visit.state = State.LOST
            self._lost.append(visit)

    def _end(self, visit: Visit) -> None:
        if visit.state is not State.TENTATIVE:
            self._changes.append(("left", visit))
        visit.state = State.ENDED
        self._tracked = {track: other for track, other in self._tracked.items() if other is not visit}
        self._lost = [other for other in self._lost if other is not visit]

    def _drained(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes
