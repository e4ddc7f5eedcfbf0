import json
import re

from facerun.outputs.base import CameraStatus, LastSeen, Status
from facerun.outputs.mqtt.topics import Topics, identifier

NAMES = ["A. B.", "A B", "a b", "a+b#", "家族", "家", "<b>Zoë</b> a+b/#", "camera", "{{ 1 }}"]


def test_identifiers_are_ascii_distinct_and_never_change():
    assert len({identifier(name) for name in NAMES}) == len(NAMES)
    assert identifier("Ada") == "ada_99a563ab"  # Another value would orphan every user's entities.


def test_discovery_gives_one_device_whose_sensors_read_topics_that_are_published():
    cameras = {"front": CameraStatus(is_named=True, present=("家族", None)), "Tür #2": CameraStatus(is_named=True)}
    status = Status(dict.fromkeys(NAMES, 1), cameras, last_seen={"家族": LastSeen("2027-01-02T18:00:00Z", "front")})
    retained = Topics("Tür/#1").retained(status, running=True)
    configs = {topic: json.loads(text) for topic, text in retained.items() if topic.startswith("homeassistant/")}
    assert all(re.fullmatch(r"[a-zA-Z0-9_/-]+", topic) for topic in retained)
    assert all(
        re.fullmatch(r"homeassistant/(binary_sensor|sensor|event|image)/[^/]+/[^/]+/config", topic) for topic in configs
    )
    assert len({config["unique_id"] for config in configs.values()}) == 2 * len(NAMES) + 5 + 2 * 3
    assert len({str(config["device"]) for config in configs.values()}) == 1
    assert {retained[need["topic"]] for config in configs.values() for need in config["availability"]} == {"online"}
    states = {config["name"]: retained.get(config.get("state_topic")) for config in configs.values()}
    assert [states[name] for name in NAMES] == ["ON" if name == "家族" else "OFF" for name in NAMES]
    assert json.loads(states["Stranger"]) == {"people": ["家族"], "strangers": 1}
    assert [json.loads(states[f"{name} stranger"])["strangers"] for name in cameras] == [1, 0]
    assert json.loads(states["家族 last seen"])["camera"] == "front"


def test_one_unnamed_camera_keeps_the_ids_of_the_first_release():
    retained = Topics("door").retained(Status({"Ada": 1}, {"camera": CameraStatus()}), running=True)
    ids = {json.loads(text)["unique_id"] for topic, text in retained.items() if topic.endswith("/config")}
    assert ids >= {f"facerun_door_{key}" for key in ("ada_99a563ab", "arrival", "stranger", "camera")}
    assert not any("/cameras/" in topic for topic in retained)
