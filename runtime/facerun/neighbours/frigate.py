"""Naming the people that Frigate sees. Each of its events is a track, and its snapshots go through the visit logic."""

import io
import logging
import math
import queue
import threading
import time
import zlib
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage

from facerun.core.errors import FacerunError
from facerun.core.results import Event
from facerun.model.loaded import LoadedModel
from facerun.model.roster import new_id
from facerun.neighbours.frigate_api import FrigateApi, Message, read_message
from facerun.outputs.base import CameraStatus
from facerun.outputs.hub import Hub
from facerun.outputs.mqtt.broker import Broker
from facerun.recognizer import Recognizer
from facerun.sources.photos import UnreadablePhotoError, read_photo
from facerun.video.visits import ARRIVE_S, Change, Sighting, Visits
from facerun.video.watcher import Announcer
from facerun.vision.geometry import to_grey

log = logging.getLogger(__name__)
MAX_QUEUED, MAX_FOLLOWED, MAX_REMEMBERED = 500, 32, 2000  # messages; events; ended events
LOOK_S, EAGER_S, SLOW_LOOK_S = 0.5, 20.0, 5.0  # Snapshots are asked for often while a person is new and unnamed.
SILENT_S, RETRY_S, LABEL_TRIES = 600.0, 10.0, 5  # Frigate repeats an open event each minute.
MIN_FACE, RIVAL = 30, 0.7  # pixels; a second face of this share of the first one's size makes a snapshot no use
ROUND_S = 1.0  # Snapshots that are not fetched within this wait for the next round.


@dataclass(slots=True, eq=False)
class _Person:
    """One of Frigate's events."""

    id: str
    announcer: Announcer
    model: LoadedModel
    started_s: float
    heard_s: float
    has_ended: bool = False
    due_s: float = -math.inf
    looked_s: float = -math.inf
    snapshots: set[int] = field(default_factory=set)  # A view that comes again is no new evidence.
    sighting: Sighting | None = None
    name: str | None = None


class Frigate:
    name = "frigate"

    def __init__(
        self, url: str, certificate: Path | None, prefix: str, mqtt: str, mqtt_ca: Path | None, recognizer: Recognizer
    ) -> None:
        self._api, self._recognizer, self._topic = FrigateApi(url, certificate), recognizer, f"{prefix}/events"
        self._client = Broker(mqtt, mqtt_ca).client()
        self._client.on_connect = lambda client, *_: client.subscribe(self._topic)
        self._client.on_message = self._on_message
        self._messages: queue.Queue[Message] = queue.Queue(MAX_QUEUED)
        self._people: dict[str, _Person] = {}
        self._ended: OrderedDict[str, None] = OrderedDict()
        self._labels: dict[str, tuple[str, float, int]] = {}  # to set, by event: name, score and tries left
        self._numbers: Iterator[int] = count(1)
        self._problem: str | None = None
        self._run, self._dropped, self._looks, self._retry_s, self._labelled_s = new_id(), 0, 0, 0.0, 0.0

    @property
    def status(self) -> CameraStatus:
        return CameraStatus(
            self._api.label, True, self._problem, None, self._looks, has_picture=False, dropped=self._dropped
        )

    def run(self, hub: Hub, stop: threading.Event) -> None:
        self._client.loop_start()
        try:
            while not stop.is_set():
                self._take_messages()
                try:
                    self._work(hub)
                except FacerunError as error:
                    if str(error) != self._problem:
                        log.warning("%s Trying again.", error)
                    self._problem, self._retry_s = str(error), time.monotonic() + RETRY_S
                for person in list(self._people.values()):
                    self._tell_time(person, hub)
                hub.hear(
                    self.name,
                    self.status,
                    [one for person in self._people.values() for one in person.announcer.standing()],
                )
        finally:
            self._client.disconnect()
            for person in list(self._people.values()):
                self._end(person, hub)
            if self._dropped:
                log.warning("Dropped %d of Frigate's messages, which were malformed or too many.", self._dropped)

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        try:
            if not message.retain and (event := read_message(bytes(message.payload))):
                self._messages.put_nowait(event)
        except (ValueError, queue.Full):
            self._dropped += 1

    def _take_messages(self) -> None:
        is_busy = not self._problem and any(one.due_s <= time.monotonic() for one in self._people.values())
        with suppress(queue.Empty):
            for number in range(MAX_QUEUED):
                self._take(self._messages.get(not (number or is_busy), 0.1 if self._people else 0.4))

    def _take(self, message: Message) -> None:
        now_s, model = time.monotonic(), self._recognizer.model.current
        if message.id in self._ended:
            return
        if message.id not in self._people:
            if len(self._people) >= MAX_FOLLOWED and not self._make_room():
                self._dropped += 1
                return
            announcer = Announcer(Visits(model.matcher, self._numbers, sparse=True), message.camera, self._run)
            self._people[message.id] = _Person(message.id, announcer, model, now_s, now_s)
        person = self._people[message.id]
        person.heard_s, person.has_ended = now_s, person.has_ended or message.has_ended
        person.due_s = min(person.due_s, now_s if message.has_ended else person.looked_s + LOOK_S / 5)

    def _make_room(self) -> bool:
        """Drop the oldest event that has shown no face, so that a flood of false ones does not shut out a real one."""
        if faceless := next((one for one in self._people.values() if not one.sighting), None):
            del self._people[faceless.id]
            self._dropped += 1
        return bool(faceless)

    def _work(self, hub: Hub) -> None:
        if self._retry_s < math.inf:
            if time.monotonic() < self._retry_s:
                return
            self._api.version()
            if self._problem:
                log.info("Connected to %s.", self._api.label)
            self._problem, self._retry_s = None, math.inf
        started_s = time.monotonic()
        for person in sorted(self._people.values(), key=lambda person: person.due_s):
            if person.due_s <= started_s and time.monotonic() - started_s < ROUND_S:
                self._look(person, hub)
        # Frigate learns of its own new events a moment after it has told of them, so a label gets several tries.
        for event, (name, score, tries) in list(self._labels.items()):
            if tries == LABEL_TRIES or started_s - self._labelled_s > 1:
                is_set = self._api.set_label(event, name, score)
                self._labels[event] = name, score, tries - 1
                if is_set or tries == 1:
                    del self._labels[event]
        self._labelled_s = started_s if started_s - self._labelled_s > 1 else self._labelled_s

    def _look(self, person: _Person, hub: Hub) -> None:
        jpeg, now_s = self._api.snapshot(person.id), time.monotonic()
        is_eager = not person.name and now_s - person.started_s < EAGER_S
        person.looked_s, person.due_s = now_s, now_s + (LOOK_S if is_eager else SLOW_LOOK_S)
        if jpeg and (mark := zlib.crc32(jpeg)) not in person.snapshots:
            person.snapshots.add(mark)
            self._looks += 1
            with suppress(UnreadablePhotoError):
                self._judge(person, jpeg, hub)
        if person.has_ended:
            self._end(person, hub)

    def _judge(self, person: _Person, jpeg: bytes, hub: Hub) -> None:
        self._follow_model(person, hub)
        image, embedder = read_photo(io.BytesIO(jpeg)).pixels, person.model.embedder
        faces = self._recognizer.detector.detect(to_grey(image), max(MIN_FACE, max(image.shape) / 50))
        if not faces or (faces[1:] and faces[1].rbox.size > RIVAL * faces[0].rbox.size):
            return
        face = faces[0]
        if abs(face.rbox.x / image.shape[1] - 0.5) > 0.35:  # Frigate centres its person where it can.
            return
        (sample,) = embedder.samples([embedder.view(image, face)])
        person.sighting = Sighting(0, face.rbox, face.box(image.shape), face.window[0, :1], False)
        sighting = person.sighting._replace(sample=sample)
        changes = person.announcer.visits.update(time.monotonic(), [sighting], [0])
        person.announcer.keep_crops([sighting], lambda: image)
        self._announce(person, self._events(person, changes), hub)

    def _tell_time(self, person: _Person, hub: Hub, ahead_s: float = 0) -> None:
        """Frigate says that they are still there, so the last sighting stands."""
        self._follow_model(person, hub)
        now_s = time.monotonic()
        if person.sighting:
            changes = person.announcer.visits.update(now_s + ahead_s, [person.sighting], [0])
            self._announce(person, self._events(person, changes), hub)
        if not ahead_s and now_s - person.heard_s > (3 * RETRY_S if person.has_ended else SILENT_S):
            self._end(person, hub)

    def _follow_model(self, person: _Person, hub: Hub) -> None:
        if (model := self._recognizer.model.current) is not person.model:
            visits = person.announcer.visits
            changes = [*(visits.close() if model.space != person.model.space else ()), *visits.reload(model.matcher)]
            person.model, person.due_s, person.snapshots = model, -math.inf, set()
            person.sighting = person.sighting if visits.open else None
            self._announce(person, self._events(person, changes), hub)

    def _end(self, person: _Person, hub: Hub) -> None:
        self._tell_time(person, hub, ARRIVE_S)  # However short the event, a face that was seen has visited.
        self._announce(person, self._events(person, person.announcer.visits.close()), hub)
        del self._people[person.id]
        self._ended[person.id] = None
        if len(self._ended) > MAX_REMEMBERED:
            self._ended.popitem(last=False)

    def _events(self, person: _Person, changes: list[Change]) -> list[Event]:
        person.announcer.now_s, person.announcer.index = time.monotonic(), self._looks
        return person.announcer.events(changes)

    def _announce(self, person: _Person, events: list[Event], hub: Hub) -> None:
        hub.announce(self.name, events, live=True)
        for event in events:
            if event.kind != "left" and event.name != person.name:
                matcher = person.model.matcher
                distance = min((visit.match.distance for visit in person.announcer.visits.open), default=0)
                person.name = event.name
                self._labels[person.id] = (
                    event.name or "",
                    matcher.score(min(distance, 0.999 * matcher.threshold)),
                    LABEL_TRIES,
                )
