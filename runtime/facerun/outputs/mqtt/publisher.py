"""Publishing events and state from a thread of its own, so that a broker never holds up recognition."""

import logging
import ssl
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from facerun.core.errors import FacerunError
from facerun.core.results import Event
from facerun.outputs.base import Output, Status
from facerun.outputs.mqtt.arrivals import Arrivals
from facerun.outputs.mqtt.broker import Broker
from facerun.outputs.mqtt.retained import Retained
from facerun.outputs.mqtt.topics import HOME_ASSISTANT, Topics, payload

log = logging.getLogger(__name__)
MAX_QUEUED = 1000
# Home Assistant comes back to a broker up to 15 s after us, and misses what was sent before. Arrivals wait this long
# for it to say that it listens.
_HOLD_S = 22.0
_PATIENCE_S = 4.0  # at exit, without any word from the broker


class Publisher(Output):
    """Keeps its own queue and one message in flight: paho's queue drops the newest, and reorders on reconnecting."""

    def __init__(self, url: str, authority: Path | None, device: str, pictures: bool = True) -> None:
        self._broker, self._topics = Broker(url, authority), Topics(device, pictures=pictures)
        self._events: deque[Mapping[str, Any]] = deque(maxlen=MAX_QUEUED)
        self._announced = self._delivered = 0
        self._status: Status | None = None
        self._retained = Retained(self._topics, self._send)
        self._news: deque[MQTTMessage | None] = deque(maxlen=100 * MAX_QUEUED)  # None for a new connection
        self._arrivals, self._hold_until_s = Arrivals(self._topics, pictures=pictures), 0.0
        self._wake, self._acknowledged = threading.Event(), threading.Semaphore(0)
        self._connected = self._ever_connected = self._listed = self._closing = False
        self._heard_s = time.monotonic()
        self._problem: str | None = None
        self._fatal: str | None = None
        # A fixed identity replaces a half-dead earlier connection, whose will would otherwise arrive late.
        client = self._client = self._broker.client(self._topics.node)
        client.will_set(self._topics.availability, "offline", qos=1, retain=True)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_message = self._on_disconnect, self._on_message
        client.on_publish, client.on_unsubscribe = self._on_publish, self._on_unsubscribe
        client.loop_start()
        self._sender = threading.Thread(target=self._send_all, name="mqtt", daemon=True)
        self._sender.start()

    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        self._announced += 1
        self._events.append(record)
        self._arrivals.take(event, record)
        self._wake.set()

    def refresh(self, standing: Sequence[Event]) -> None:
        if self._arrivals.refresh(standing):
            self._wake.set()

    def update(self, status: Status) -> None:
        if self._fatal:
            raise FacerunError(self._fatal)
        old, self._status = self._status, status
        if not old or _published(old) != _published(status):
            self._wake.set()

    def close(self) -> None:
        self._closing, self._heard_s = True, time.monotonic()
        self._wake.set()
        while self._status and self._sender.is_alive() and not self._fatal and self._worth_waiting():
            self._sender.join(0.05)
        self._client.disconnect()
        if self._connected:
            self._client.loop_stop()
        if self._fatal:
            raise FacerunError(self._fatal)
        if lost := self._announced - self._delivered:
            raise FacerunError(f"The MQTT broker {self._broker.label} missed {lost} of {self._announced} events.")

    def _worth_waiting(self) -> bool:
        nothing_to_deliver = self._problem and self._announced == self._delivered
        return not nothing_to_deliver and time.monotonic() - self._heard_s < _PATIENCE_S

    def _send_all(self) -> None:
        while True:
            self._wake.wait(1 if self._arrivals.waiting else None)
            self._wake.clear()
            if not self._connected:
                continue
            last_round = self._closing and self._listed
            self._send_state(running=True)
            while self._events and self._connected:
                self._send(self._topics.event, payload(self._events.popleft()))
                self._delivered += 1
            while (
                self._arrivals.waiting and self._connected and (self._closing or time.monotonic() > self._hold_until_s)
            ):
                for topic, message in self._arrivals.next_messages():
                    self._send(topic, message)
            if last_round and not self._events:
                self._send_state(running=False)
                return

    def _send_state(self, *, running: bool) -> None:
        if not (status := self._status):
            return
        wanted = self._topics.retained(status, running=running)
        while self._news:
            self._retained.hear(message := self._news.popleft(), wanted)
            if message and message.topic == HOME_ASSISTANT and not message.retain:
                self._hold_until_s = 0.0 if message.payload == b"online" else time.monotonic() + _HOLD_S
        self._retained.make(wanted)

    def _send(self, topic: str, message: str | bytes, retain: bool = False) -> None:
        """Return once the broker has it; paho sends it again after a reconnection."""
        self._client.publish(topic, message, qos=1, retain=retain)
        self._acknowledged.acquire()

    def _complain(self, problem: str, *, mistake: bool) -> None:
        """A mistake in the settings ends the run, unless they have worked before. All else may pass."""
        if mistake and not self._ever_connected:
            self._fatal = problem
        elif not self._fatal and (not self._problem or (mistake and problem != self._problem)):
            self._problem = problem
            log.warning(f"{problem} Trying again.")

    def _on_connect(self, client: Client, _data: object, _flags: object, reason: ReasonCode, _more: object) -> None:
        if reason.is_failure:
            self._complain(self._broker.refusal(reason), mistake=reason != "Server unavailable")
            return
        if self._problem:
            log.info(f"Connected to the MQTT broker {self._broker.label}.")
        self._news.append(None)
        if self._problem:  # The broker has been away, so Home Assistant has too.
            self._hold_until_s = time.monotonic() + _HOLD_S
        self._problem, self._connected, self._ever_connected = None, True, True
        # Subscribing lists what is retained, and the answer to unsubscribing marks the end of the list.
        client.subscribe([(topic, 0) for topic in (self._topics.forgotten, HOME_ASSISTANT, *self._topics.of_people)])
        client.unsubscribe(self._topics.of_people[-1])
        self._wake.set()

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # paho calls this while it handles the error, and does not pass it.
        self._complain(self._broker.failure(error), mistake=isinstance(error, ssl.SSLCertVerificationError))

    def _on_disconnect(self, *_: object) -> None:
        was_connected, self._connected = self._connected, False
        if not self._closing:
            lost = f"Lost the MQTT broker {self._broker.label}. If this repeats, give each device its own --device."
            self._complain(lost if was_connected else self._broker.failure(None), mistake=False)

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        self._news.append(message)
        self._wake.set()

    def _on_unsubscribe(self, *_: object) -> None:
        self._listed = True
        self._wake.set()

    def _on_publish(self, *_: object) -> None:
        self._heard_s = time.monotonic()
        self._acknowledged.release()


def _published(status: Status) -> object:
    return status.people, status.last_seen, [(camera.present, camera.problem) for camera in status.cameras.values()]
