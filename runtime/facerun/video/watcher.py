"""Joining the tracker, the embedder and the visit logic: frames in, events out."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from facerun.core.arrays import Pixels
from facerun.core.results import Event, Face, Sample
from facerun.core.stages import stage
from facerun.model.loaded import WatchedModel
from facerun.video.tracker import Tracker
from facerun.video.visit import State, Visit
from facerun.video.visits import Change, Sighting, Visits
from facerun.vision.crop import crop_of
from facerun.vision.detect import Detector


class Watcher:
    def __init__(self, detector: Detector, model: WatchedModel, min_face: float | None) -> None:
        self._watched, self._model = model, model.current
        self._tracker, self._visits = Tracker(detector, min_face), Visits(self._model.matcher)
        self._crops: WeakKeyDictionary[Sample, Pixels] = WeakKeyDictionary()  # They go when their visit drops them.
        self._now_s, self._index = 0.0, 0
        self._shape: tuple[int, ...] = ()

    def update(
        self, frame: Pixels, time_s: float, index: int, colour: Callable[[], Pixels] | None = None
    ) -> list[Event]:
        """Take the next uint8 BGR or grey frame, at a time that never runs backwards.

        With `colour`, which gives the frame as it should be shown, events carry crops of the face.
        """
        self._now_s, self._index, model = time_s, index, self._watched.current
        events = self.close() if frame.shape[:2] != self._shape or model.space != self._model.space else []
        changes = self._visits.reload(model.matcher) if model is not self._model else []
        self._shape, self._model, sightings = frame.shape[:2], model, []
        with stage("detect"):
            self._tracker.update(frame, time_s)
        for track in (track for track in self._tracker.tracks if track.seen_s == time_s):
            face = track.face
            sighting = Sighting(
                track.number, face.rbox, face.box(frame.shape), track.template, track.appearance_changed
            )
            if self._visits.wants_sample(sighting, time_s):
                sighting = sighting._replace(sample=model.embedder.samples([model.embedder.view(frame, face)])[0])
            sightings.append(sighting)
        changes += self._visits.update(time_s, sightings, [track.number for track in self._tracker.tracks])
        for sighting in sightings:
            if colour and sighting.sample and any(sighting.sample in visit.views for visit in self._visits.open):
                self._crops[sighting.sample] = crop_of(colour(), sighting.rbox)
        return events + self._events(changes) if changes else events

    def close(self) -> list[Event]:
        """End every visit. Later frames start afresh."""
        self._tracker.reset()
        return self._events(self._visits.close())

    @property
    def faces(self) -> list[Face]:
        """The faces in the latest frame, largest first."""
        return self._visits.faces

    def standing(self) -> list[Event]:
        """Return each open visit's arrival, with what is known by now."""
        return self._events([("arrived", visit) for visit in self._visits.open if visit.state is not State.TENTATIVE])

    def _events(self, changes: list[Change]) -> list[Event]:
        return [
            Event(kind, visit.name, visit.number, self._index, self._now_s, visit.box, self._views(visit))
            for kind, visit in changes
        ]

    def _views(self, visit: Visit) -> tuple[tuple[Sample, Pixels | None], ...]:
        return tuple((sample, self._crops.get(sample)) for sample in visit.views)
