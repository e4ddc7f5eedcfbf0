"""Keeping what the broker retains, and so Home Assistant's entities, in step with the device."""

import json
import re
from collections.abc import Callable, Mapping

from paho.mqtt.client import MQTTMessage

from facerun.outputs.mqtt.topics import HOME_ASSISTANT, Topics


class Retained:
    def __init__(self, topics: Topics, send: Callable[[str, str, bool], None]) -> None:
        self._topics, self._send = topics, send
        self._held: dict[str, str | None] = {}  # None where the text is unknown
        self._listens = False  # whether Home Assistant surely does
        self._missed: set[str] | None = None  # see `Topics.forgotten`

    def hear(self, message: MQTTMessage | None, wanted: Mapping[str, str | None]) -> None:
        """None is a new connection."""
        if message is None:
            self._held, self._listens = dict.fromkeys(self._held), False
        elif message.topic == HOME_ASSISTANT:
            self._missed, self._listens = self._missed or set(), message.payload == b"online" and not message.retain
        elif message.topic == self._topics.forgotten:
            if message.retain:
                ours = rf"homeassistant/\w+/{self._topics.node}/[\w-]+/config"
                self._missed = {*(self._missed or ()), *re.findall(ours, message.payload.decode(errors="replace"))}
        elif message.retain:
            self._held.setdefault(message.topic, None)
        elif not message.payload and message.topic in wanted:  # Deleting the device in Home Assistant does this.
            self._held[message.topic] = None

    def make(self, wanted: Mapping[str, str | None]) -> None:
        for topic in sorted(self._held.keys() - wanted.keys() - {self._topics.forgotten}):
            self._send(topic, "", True)  # Empty clears the topic, and removes the entity.
            del self._held[topic]
            if self._missed is not None and not self._listens and topic.endswith("/config"):
                self._missed.add(topic)
        if self._missed is not None:
            self._missed -= wanted.keys()
            while self._listens and self._missed:
                self._send(topic := self._missed.pop(), self._topics.placeholder(topic), False)
                self._send(topic, "", False)
            wanted = {self._topics.forgotten: json.dumps(sorted(self._missed)), **wanted}
        for topic, text in wanted.items():
            if text is not None and self._held.get(topic) != text:
                self._send(topic, text, True)
                self._held[topic] = text
