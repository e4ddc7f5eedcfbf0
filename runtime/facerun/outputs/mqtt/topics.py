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


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else identifier(name)


def payload(record: Mapping[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False)


class Topics:
    def __init__(self, device: str, *, pictures: bool = True) -> None:
        key, self._pictures = _key(device), pictures
        self.node, self._root = f"facerun_{key}", f"facerun/{key}"
        self.event, self.arrival = f"{self._root}/event", f"{self._root}/arrival"
        self.visitor, self.picture = f"{self._root}/visitor", f"{self._root}/picture"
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
        self.of_people = (self.configs, *(f"{self._root}/{rest}" for rest in ("seen/+", "cameras/+/+", "person/+")))

    def retained(self, status: Status, *, running: bool) -> dict[str, str | None]:
        """Return all that the broker should retain, with None for what it may hold from an earlier run.

        Availability is last, so nobody acts on an old state.
        """
        who, configs, states = status.who(), dict[str, str](), dict[str, str | None]()
        for name in status.people:
            key = identifier(name)
            topic, seen_topic, seen = (
                f"{self._root}/person/{key}",
                f"{self._root}/seen/{key}",
                status.last_seen.get(name),
            )
            configs |= self._entity("binary_sensor", key, name, topic, self._camera, device_class="occupancy")
            configs |= self._entity(
                "sensor",
                f"{key}_seen",
                f"{name} last seen",
                seen_topic,
                device_class="timestamp",
                value_template="{{ value_json.time }}",
                json_attributes_topic=seen_topic,
                json_attributes_template="{{ {'camera': value_json.camera} | to_json }}",
            )
            states |= {
                topic: "ON" if name in who["people"] else "OFF",
                seen_topic: payload(seen._asdict()) if seen else None,
            }
        configs |= self._entity("event", "arrival", "Arrival", self.arrival, event_types=["person", "stranger"])
        configs |= self._entity("event", "visitor", "Visitor", self.visitor, event_types=["person", "stranger"])
        if self._pictures:
            configs |= self._entity("image", "picture", "Picture", self.picture)
        # The device as a whole, under the topics and ids that one camera has, and then each named camera.
        scopes: list[tuple[str, str, str, str | None, bool]] = [("", "", self._root, None, not status.is_blind)]
        for name, camera in status.cameras.items():
            if camera.is_named:
                key = _key(name)
                scopes.append((f"{key}_", f"{name} ", f"{self._root}/cameras/{key}", name, not camera.problem))
        for prefix, title, root, camera_name, is_online in scopes:
            present, link = f"{root}/present", f"{root}/camera"
            configs |= self._entity(
                "binary_sensor",
                f"{prefix}stranger",
                f"{title}stranger" if title else "Stranger",
                present,
                link,
                device_class="occupancy",
                value_template="{{ 'ON' if value_json.strangers else 'OFF' }}",
            )
            configs |= self._entity(
                "binary_sensor",
                f"{prefix}camera",
                f"{title}camera" if title else "Camera",
                link,
                device_class="connectivity",
                entity_category="diagnostic",
                payload_on="online",
                payload_off="offline",
            )
            if title:
                who_is_there = "{{ (value_json.people | join(', ') or 'nobody')[:255] }}"
                configs |= self._entity(
                    "sensor", f"{prefix}people", f"{title}people", present, link, value_template=who_is_there
                )
            states |= {
                present: payload(status.who(camera_name)),
                link: "online" if running and is_online else "offline",
            }
        return {**configs, **states, self.availability: "online" if running else "offline"}

    def placeholder(self, topic: str) -> str:
        """Return a config by which Home Assistant knows an entity again, as it must before it will remove it."""
        _, component, _, key, _ = topic.split("/")
        return self._entity(component, key, "Forgotten", f"{self._root}/nothing")[topic]

    def _entity(self, component: str, key: str, name: str, topic: str, *needs: str, **more: object) -> dict[str, str]:
        """Without a picture nobody is known to be absent either, so presence `needs` its camera."""
        config = {
            "name": name,
            "unique_id": f"{self.node}_{key}",
            "image_topic" if component == "image" else "state_topic": topic,
            "availability": [{"topic": need} for need in (self.availability, *needs)],
            "availability_mode": "all",
            "device": self._device,
        }
        return {f"homeassistant/{component}/{self.node}/{key}/config": payload(config | more)}
