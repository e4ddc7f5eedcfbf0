"""Turning tracked faces into arrivals and departures.

A visit outlives its track by a moment. When a face is lost, or may have become someone else's, it starts
afresh with no name, and rejoins the waiting visit only on evidence. So no name is inherited and none flickers.
"""

from collections.abc import Callable
from itertools import count
from typing import Literal, NamedTuple

from facerun.arrays import Floats, Pixels
from facerun.model.judge import Verdict
from facerun.model.loaded import LoadedModel
from facerun.results import Event, Face
from facerun.video.track import Track
from facerun.video.tracker import Tracker, within_reach
from facerun.video.visit import VIEWS_TO_NAME, Visit
from facerun.vision.detect import Detector

ARRIVE_S = 1.0  # A face that is still unnamed arrives after this long.
LEAVE_S = 1.5  # A visit ends this long after its last sighting.
DOUBT_S = 3.0  # A face that may have been swapped, and gives no clear view, is not its visit's for longer.
EAGER_S, RECHECK_S = 0.15, 1.0  # between checks while a face is new or in question, and once it is settled
DRIFTED_LOOK = 0.4  # Under this correlation with the look at the last check, check again.
STRIKES = 3


class Tolerance(NamedTuple):
    """In thresholds, how far a view may be and still count as a visit's person."""

    enrolled: float  # from the person in the gallery
    last_view: float  # from the visit's last view, which a moment ago had the same light, so this is tighter


AFTER_JUMP, UNBROKEN = Tolerance(1.0, 0.75), Tolerance(1.1, 0.95)


class Watcher:
    def __init__(self, detector: Detector, current_model: Callable[[], LoadedModel], min_face: float | None) -> None:
        self._detector, self._current_model, self._min_face = detector, current_model, min_face
        self._model = current_model()
        self._tracker = Tracker(detector, min_face)
        self._visits: dict[Track, Visit] = {}
        self._waiting: list[Visit] = []  # announced, but with no track at present
        self._numbers = count(1)
        self._events: list[Event] = []
        self._now_s, self._index = 0.0, 0
        self._shape: tuple[int, ...] = ()

    def update(self, frame: Pixels, time_s: float, index: int) -> list[Event]:
        """Take the next uint8 BGR or grey frame, at a time that never runs backwards."""
        self._now_s, self._index = time_s, index
        if frame.shape[:2] != self._shape:
            self._end_all()
            self._shape = frame.shape[:2]
        if self._current_model() is not self._model:
            self._take_up(self._current_model())
        self._tracker.update(frame, time_s)
        for track in [track for track in self._visits if track not in self._tracker.tracks]:
            self._set_aside(track)
        for track in self._tracker.tracks:
            if track.seen_s == time_s:
                self._sight(track, frame)
        if self._waiting:
            self._end_overdue()
        return self._drained()

    def close(self) -> list[Event]:
        """End every visit. Later frames start afresh."""
        self._end_all()
        return self._drained()

    @property
    def faces(self) -> list[Face]:
        """The faces in the latest frame, largest first."""
        faces = []
        for visit in self._visits.values():
            if visit.seen_s == self._now_s:
                name = visit.name if visit.doubted_s is None else None
                distance, threshold = visit.verdict.distance, self._model.judge.threshold
                withheld = name is None and distance < threshold
                faces.append(
                    Face(name, visit.verdict.nearest, distance + withheld * threshold, visit.box, visit.number)
                )
        return sorted(faces, key=lambda face: -face.box[2] * face.box[3])

    def samples(self, track: int) -> tuple[Floats, ...]:
        """Return the embeddings of the best views of an open visit."""
        return next((visit.samples for visit in (*self._visits.values(), *self._waiting) if visit.number == track), ())

    def _sight(self, track: Track, frame: Pixels) -> None:
        visit = self._visits.get(track) or self._open(track)
        if track.jumped and visit.doubted_s is None and visit.last_sample is not None:
            visit.doubted_s = self._now_s
        if self._is_due(visit, track):
            visit = self._check(visit, track, frame)
        visit.seen_s, visit.pose, visit.box = self._now_s, track.face.pose, track.face.box(frame.shape)
        visit.sightings += 1
        if (
            not visit.announced
            and visit.sightings >= VIEWS_TO_NAME
            and self._now_s - visit.started_s >= ARRIVE_S - 1e-6
        ):
            self._announce(visit, track)

    def _open(self, track: Track) -> Visit:
        before = self._visits.get(track)
        self._set_aside(track)
        unjudged, box = Verdict(None, None, self._model.judge.threshold), track.face.box(self._shape)
        visit = self._visits[track] = Visit(
            next(self._numbers), self._now_s, self._now_s, track.face.pose, box, unjudged
        )
        if before and not before.name:
            visit.tries = before.tries + 1
            if not before.announced:  # A face whose look keeps jumping must still arrive.
                visit.number, visit.started_s, visit.sightings = before.number, before.started_s, before.sightings
        return visit

    def _is_due(self, visit: Visit, track: Track) -> bool:
        since_s = self._now_s - visit.checked_s
        if track.jumped or visit.checked_look is None or 0 < visit.evidence.count < VIEWS_TO_NAME:
            return True
        if visit.doubted_s is not None or visit.strikes or not (visit.announced and visit.evidence.count):
            return since_s >= EAGER_S or (visit.doubted_s is not None and self._now_s - visit.doubted_s < EAGER_S)
        if since_s < EAGER_S:
            return False
        return (
            since_s >= (RECHECK_S if visit.name else RECHECK_S / 2)
            or float(track.look @ visit.checked_look) < DRIFTED_LOOK
        )

    def _check(self, visit: Visit, track: Track, frame: Pixels) -> Visit:
        """Look closely at a face, and return the visit that it turns out to belong to."""
        embedder, judge = self._model.embedder, self._model.judge
        view = embedder.view(frame, track.face)
        if view.flaw and visit.doubted_s is not None and self._now_s - visit.doubted_s > DOUBT_S:
            visit = self._open(track)
        if not view.flaw or visit.checked_look is None:
            sample = embedder(view.chip)
            distances = judge.distances(sample, judgeable=not view.flaw)
            if not view.flaw and len(sample):
                visit = self._weigh(visit, track, sample, view.merit, distances)
            elif visit.last_sample is None:
                visit.verdict = judge.verdict(distances)
        visit.checked_s, visit.checked_look = self._now_s, track.look
        return visit

    def _weigh(self, visit: Visit, track: Track, sample: Floats, merit: float, distances: Floats) -> Visit:
        judge = self._model.judge
        single = judge.verdict(distances)
        doubted = visit.doubted_s is not None
        # Without a name or a jump there is nothing to contradict.
        if (visit.name or doubted) and not self._belongs(visit, sample, single, AFTER_JUMP if doubted else UNBROKEN):
            visit.strikes += 1
            if not doubted and visit.strikes < STRIKES:
                return visit
            visit = self._open(track)
        if not visit.announced:
            found = (old for old in self._waiting if self._belongs(old, sample, single, AFTER_JUMP))
            if old := next(found, None):
                visit = self._rejoin(old, track)
        visit.last_sample, visit.doubted_s, visit.strikes = sample, None, 0
        visit.evidence.add(sample, merit, distances)
        if visit.name:
            visit.verdict = single if single.name == visit.name else visit.verdict
            return visit
        visit.verdict = visit.evidence.verdict(judge, visit.tries)
        is_slow = self._now_s - visit.started_s > 0.4  # A slow camera cannot wait for as many views.
        if visit.verdict.name and visit.evidence.count >= VIEWS_TO_NAME - is_slow:
            visit.name = visit.verdict.name
            visit.box = track.face.box(self._shape)
            return self._announce(visit, track)
        return visit

    def _belongs(self, visit: Visit, sample: Floats, single: Verdict, tolerance: Tolerance) -> bool:
        judge = self._model.judge
        if visit.name and single.nearest == visit.name and single.distance < tolerance.enrolled * judge.threshold:
            return True
        if visit.last_sample is None or (visit.name and single.name):
            return False
        return judge.apart(sample, visit.last_sample) < tolerance.last_view

    def _announce(self, visit: Visit, track: Track) -> Visit:
        """Report an arrival or a late name, unless this is a waiting visit come back."""
        if not visit.announced:
            for old in self._waiting:
                if old.name == visit.name and (visit.name or within_reach(old.pose, visit.pose, 3)):
                    old.evidence, old.last_sample, old.tries = visit.evidence, visit.last_sample, visit.tries
                    return self._rejoin(old, track)
        self._report("identified" if visit.announced else "arrived", visit)
        visit.announced = True
        return visit

    def _rejoin(self, old: Visit, track: Track) -> Visit:
        self._waiting.remove(old)
        self._visits[track] = old
        old.seen_s, old.doubted_s, old.strikes = self._now_s, None, 0
        return old

    def _set_aside(self, track: Track) -> None:
        if (visit := self._visits.pop(track, None)) and visit.announced:
            self._waiting.append(visit)

    def _end_overdue(self) -> None:
        # A face that turned up in time and is not yet placed may still prove to be a waiting visit's.
        unplaced_s = [visit.started_s for visit in self._visits.values() if not visit.announced]
        for visit in list(self._waiting):
            if min([self._now_s, *unplaced_s]) - visit.seen_s >= LEAVE_S:
                self._waiting.remove(visit)
                self._report("left", visit)

    def _take_up(self, model: LoadedModel) -> None:
        """Carry on with a changed model. Whoever it would not name any more has left."""
        if model.space != self._model.space:
            self._end_all()
        self._model = model
        for visit in (*self._visits.values(), *self._waiting):
            visit.evidence, visit.checked_look = visit.evidence.rejudged(model.judge), None
            verdicts = [model.judge.verdict(model.judge.distances(sample)) for sample in visit.samples]
            if visit.name and all(verdict.name != visit.name for verdict in verdicts):
                self._report("left", visit)
                self._visits = {track: other for track, other in self._visits.items() if other is not visit}
                self._waiting = [other for other in self._waiting if other is not visit]
            elif not visit.name:
                visit.verdict = verdicts[0] if verdicts else Verdict(None, None, model.judge.threshold)

    def _end_all(self) -> None:
        for visit in sorted((*self._visits.values(), *self._waiting), key=lambda visit: visit.number):
            if visit.announced:
                self._report("left", visit)
        self._visits, self._waiting = {}, []
        self._tracker = Tracker(self._detector, self._min_face)

    def _report(self, kind: Literal["arrived", "identified", "left"], visit: Visit) -> None:
        self._events.append(Event(kind, visit.name, visit.number, self._index, self._now_s, visit.box, visit.samples))

    def _drained(self) -> list[Event]:
        events, self._events = self._events, []
        return events
