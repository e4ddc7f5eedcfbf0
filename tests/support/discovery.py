"""A stand-in for Home Assistant's MQTT integration, after its client.py, discovery.py and event.py of 2026.12."""

import json
import time
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from support.servers import Mosquitto


class HomeAssistant:
    def __init__(self, broker: Mosquitto) -> None:
        self.entities: dict[str, str] = {}  # names by discovery topic; like its registry, this outlasts a restart
        self.arrivals: list[dict[str, Any]] = []
        self._port = broker.port
        self.start()

    def start(self, birth_after_s: float = 0.3) -> None:
        """It has a clean session, and says that it is online once discovery has settled."""
        self._discovered: set[str] = set()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_message = self._on_message
        self._client.connect("127.0.0.1", self._port)
        self._client.subscribe([("homeassistant/+/+/+/config", 0), ("facerun/+/arrival", 0)])
        self._client.loop_start()
        time.sleep(birth_after_s)
        self._client.publish("homeassistant/status", "online")

    def stop(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def delete_device(self) -> None:
        topics, self.entities, self._discovered = self.entities, {}, set()
        for topic in topics:
            self._client.publish(topic, None, retain=True)

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if message.topic.endswith("/arrival"):
            self.arrivals += [] if message.retain else [json.loads(message.payload)]
        elif message.payload:
            self._discovered.add(message.topic)
            self.entities[message.topic] = json.loads(message.payload)["name"]
        elif message.topic in self._discovered:  # It removes only what it has discovered since it started.
            self._discovered.remove(message.topic)
            del self.entities[message.topic]
