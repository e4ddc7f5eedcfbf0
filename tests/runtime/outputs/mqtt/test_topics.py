import json
import re

from facerun.outputs.base import Status
from facerun.outputs.mqtt.topics import Topics, identifier

NAMES = ["A. B.", "A B", "a b", "a+b#", "家族", "家", "<b>Zoë</b> a+b/#", "camera", "{{ 1 }}"]


def test_identifiers_are_ascii_distinct_and_never_change():
    assert len({identifier(name) for name in NAMES}) == len(NAMES)
    assert identifier("Ada") == "ada_99a563ab"  # Another value would orphan every user's entities.


def test_discovery_gives_one_device_whose_sensors_read_topics_that_are_published():
    status = Status(dict.fromkeys(NAMES, 1), {1: "家族", 2: None}, None, None, 0, 0)
    retained = Topics("Tür/#1").retained(status, running=True)
    configs = {topic: json.loads(text) for topic, text in retained.items() if topic.startswith("homeassistant/")}
    assert all(re.fullmatch(r"[a-zA-Z0-9_/-]+", topic) for topic in retained)
    assert all(re.fullmatch(r"homeassistant/(binary_sensor|event)/[^/]+/[^/]+/config", topic) for topic in configs)
    assert len({config["unique_id"] for config in configs.values()}) == len(NAMES) + 3
    assert len({str(config["device"]) for config in configs.values()}) == 1
    assert {retained[need["topic"]] for config in configs.values() for need in config["availability"]} == {"online"}
    states = {config["name"]: retained.get(config["state_topic"]) for config in configs.values()}
    assert [states[name] for name in NAMES] == ["ON" if name == "家族" else "OFF" for name in NAMES]
    assert json.loads(states["Stranger"]) == {"people": ["家族"], "strangers": 1}
