"""The topics of one device and what they hold, including Home Assistant's discovery messages."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from facerun.core.version import __version__
from facerun.outputs.base import Status

HOME_ASSISTANT = "homeassistant/status"  # It says "online" once it listens, and "offline" as it goes.


def identifier(name: str) -> str:
    """Return an ASCII identifier that is stable, and distinct even for names that look alike."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "_".join(re.findall(r"[a-z0-9]+", letters))[:32]
    return f"{words or 'name'}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def payload(record: Mapping[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False)


class Topics:
    def __init__(self, device: str) -> None:
        key = device if re.fullmatch(r"[A-Za-z0-9_-]+", device) else identifier(device)
        self.node, self._root = f"facerun_{key}", f"facerun/{key}"
        self.event, self.arrival = f"{self._root}/event", f"{self._root}/arrival"
        self.availability, self._camera = f"{self._root}/availability", f"{self._root}/camera"
        self._device = {
            "identifiers": [self.node],
            "name": f"facerun {device}",
            "model": "facerun",
            "sw_version": __version__,
        }
        # Once Home Assistant has been heard of, this lists the sensors of forgotten people that it may have missed.
        self.forgotten, self.configs = f"{self._root}/forgotten", f"homeassistant/+/{self.node}/+/config"
        # Whatever the broker retains under these and `retained` lacks is left from someone forgotten.
        self.of_people = (self.configs, f"{self._root}/person/+")

    def retained(self, status: Status, *, running: bool) -> dict[str, str]:
        """Return all that the broker should retain. Availability is last, so nobody acts on an old state."""
        who = status.who()
        present, camera = f"{self._root}/present", self._camera
        configs: dict[str, str] = {}
        states = {}
        for name in status.people:
            key = identifier(name)
            topic = f"{self._root}/person/{key}"
            configs |= self._entity("binary_sensor", key, name, topic, device_class="occupancy")
            states[topic] = "ON" if name in who["people"] else "OFF"
        configs |= self._entity("event", "arrival", "Arrival", self.arrival, event_types=["person", "stranger"])
        configs |= self._entity(
            "binary_sensor",
            "stranger",
            "Stranger",
            present,
            device_class="occupancy",
            value_template="{{ 'ON' if value_json.strangers else 'OFF' }}",
        )
        configs |= self._entity(
            "binary_sensor",
            "camera",
            "Camera",
            camera,
            device_class="connectivity",
            entity_category="diagnostic",
            payload_on="online",
            payload_off="offline",
        )
        states[present] = payload(who)
        states[camera] = "online" if running and not status.camera_problem else "offline"
        return configs | states | {self.availability: "online" if running else "offline"}

    def placeholder(self, topic: str) -> str:
        """Return a config by which Home Assistant knows a sensor again, as it must before it will remove it."""
        return self._entity("binary_sensor", topic.split("/")[-2], "Forgotten", self._camera)[topic]

    def _entity(self, component: str, key: str, name: str, topic: str, **more: object) -> dict[str, str]:
        # Without a picture nobody is known to be absent either, so presence is unavailable with the camera.
        needs = [self.availability, self._camera] if more.get("device_class") == "occupancy" else [self.availability]
        config = {
            "name": name,
            "unique_id": f"{self.node}_{key}",
            "state_topic": topic,
            "availability": [{"topic": need} for need in needs],
            "availability_mode": "all",
            "device": self._device,
        }
        return {f"homeassistant/{component}/{self.node}/{key}/config": payload(config | more)}
