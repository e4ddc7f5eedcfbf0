import io
import json
import signal
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from facerun import Recognizer
from facerun.core.errors import FacerunError, UsageError
from facerun.core.results import Event
from facerun.outputs.base import CameraStatus, Status
from facerun.outputs.mqtt import arrivals, publisher
from facerun.outputs.mqtt.broker import Broker
from facerun.outputs.mqtt.topics import identifier
from support.cameras import Stage
from support.clips import complaint, needs, visit_clip
from support.discovery import HomeAssistant
from support.running import Running, finished, wait_for
from support.servers import PASSWORD, Listener, Mosquitto, free_port

NAME = "<b>Zoë</b> a+b/#"


@pytest.fixture(autouse=True)
def _mosquitto():
    needs("mosquitto")


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def on_clip(household, orl, tmp_path):
    clip = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 8)
    return lambda *options, **env: finished("--model", household, "--video", clip, "--mqtt", *options, env=env)


def connected(broker, device="door"):
    return closing(publisher.Publisher(broker.url, None, device))


def status(*people, present=(), problem=None):
    return Status(dict.fromkeys(people, 1), {"camera": CameraStatus(problem=problem, present=tuple(present))})


def announce(output, name, track=0, kind="arrived", time=0.0):
    event = Event(kind, name, track, 0, time, (0, 0, 1, 1), visit=str(track))
    output.announce(event, event.to_json())
    return event


def test_a_files_events_are_delivered_before_exit(broker, on_clip):
    with Listener(broker) as listener:
        run = on_clip(broker.url, "--device", "door")
        assert (run.wait(), run.messages, len(run.records)) == (0, [], 2)
        wait_for(lambda: listener.records("facerun/door/event") == run.records)
        assert listener.records("facerun/door/arrival") == [{"event_type": "person", **run.records[0]}]
    retained = broker.retained()
    assert retained["facerun/door/availability"] == "offline" and "ON" not in retained.values()


@pytest.mark.parametrize("pictures", [True, False])
def test_the_picture_goes_before_its_event_and_is_not_left_on_the_broker(broker, on_clip, household, pictures):
    with Listener(broker) as listener:
        on_clip(broker.url, "--device", "door", *([] if pictures else ["--no-mqtt-pictures"]))
        wait_for(lambda: listener.records("facerun/door/visitor"))
    sent = {message.topic.split("/")[-1]: message.payload for message in listener.messages}
    assert [name for name in sent if name in ("picture", "arrival")] == ["picture", "arrival"][not pictures :]
    assert any("/image/" in topic for topic in broker.retained()) == pictures
    assert "facerun/door/picture" not in broker.retained()
    if pictures:
        assert Recognizer.load(household).identify_photo(io.BytesIO(sent["picture"]))[0].name == "s1"


def test_a_stranger_is_a_visitor_only_once_no_name_has_come(broker):
    with Listener(broker) as listener:
        with connected(broker) as output:
            output.update(status("Ada"))
            late, staying, _ = (announce(output, None, track) for track in (1, 2, 3))
            output.refresh([replace(late, time=4.0)])
            announce(output, "Ada", 1, "identified", 4.5)
            output.refresh([replace(late, time=6.0), replace(staying, time=6.0)])
            for track in (1, 2, 3):
                announce(output, None, track, "left", 7)
        wait_for(lambda: len(listener.records("facerun/door/visitor")) == 3)
    told = [(record["event_type"], record["track"]) for record in listener.records("facerun/door/visitor")]
    assert told == [("person", 1), ("stranger", 2), ("stranger", 3)]


def test_presence_and_camera_follow_the_scene_and_the_will_follows_a_crash(broker, household, orl, tmp_path):
    def holds(**states):
        retained = broker.retained()
        return all(retained.get(f"facerun/door/{topic}") == text for topic, text in states.items())

    stage, s1 = Stage.build(tmp_path / "stage"), f"person/{identifier('s1')}"
    stage.show(orl / "s1/6.pgm")
    options = ("--model", household, "--camera", "csi", "--mqtt", broker.url, "--device", "door")
    with Running(*options, env=stage.csi_env) as run:
        wait_for(lambda: holds(availability="online", camera="online", **{s1: "ON"}))
        stage.set("unplugged")
        wait_for(lambda: holds(availability="online", camera="offline", **{s1: "OFF"}))
        run.stop(signal.SIGKILL)
    wait_for(lambda: holds(availability="offline"))


def test_forgetting_removes_the_entity_of_this_device_alone_even_between_runs(broker):
    def traces(name):
        return [topic for topic, text in broker.retained().items() if identifier(name) in topic + text]

    for device in ("door", "hall"):
        with connected(broker, device) as output:
            output.update(status(NAME, "Ada", "Bo"))
    assert NAME in [json.loads(text)["name"] for topic, text in broker.retained().items() if topic.endswith("config")]
    with connected(broker) as output:
        output.update(status("Ada", "Bo"))
        wait_for(lambda: len(traces(NAME)) == 3)
        output.update(status("Ada"))
    assert all("hall" in topic for topic in traces(NAME) + traces("Bo")) and len(traces("Ada")) == 6


def test_an_outage_keeps_the_newest_events_in_order_and_sets_off_no_old_arrival(broker, monkeypatch):
    monkeypatch.setattr(publisher, "MAX_QUEUED", 50)
    monkeypatch.setattr(arrivals, "FRESH_S", 0)
    with Listener(broker, "test") as listener:
        broker.shut_down()
        with pytest.raises(FacerunError, match="missed 70 of 120"), connected(broker) as output:
            output.update(status(NAME))
            for track in range(120):
                announce(output, NAME, track)
            broker.start()
            wait_for(lambda: len(listener.records("facerun/door/event")) == 50)
    assert [record["track"] for record in listener.records("facerun/door/event")] == list(range(70, 120))
    assert not listener.records("facerun/door/arrival")


def test_a_broker_that_lost_its_memory_is_told_everything_again(broker):
    with connected(broker) as output:
        output.update(status("Ada", "Bo", present=["Ada"]))
        before = wait_for(lambda: "facerun/door/availability" in (retained := broker.retained()) and retained)
        broker.kill()
        output.update(status("Ada", "Bo", present=["Bo"]))
        broker.start()
        after = wait_for(lambda: (retained := broker.retained()).keys() == before.keys() and retained)
    assert [after[f"facerun/door/person/{identifier(name)}"] for name in ("Ada", "Bo")] == ["OFF", "ON"]


def test_recognition_goes_on_without_a_broker(on_clip):
    run = on_clip(f"mqtt://127.0.0.1:{free_port()}")
    assert len(run.records) == 2 and run.wait() == 1
    assert "Cannot reach" in run.messages[0] and "missed 2 of 2" in run.messages[1]


def test_login_over_tls(on_clip, tmp_path):
    needs("openssl")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    with Mosquitto(tmp_path, login=True, certificate=(cert, key)) as broker:
        assert on_clip(broker.url, "--mqtt-ca", cert, FACERUN_MQTT_PASSWORD=PASSWORD).wait() == 0
        assert "--mqtt-ca" in complaint(on_clip(broker.url, FACERUN_MQTT_PASSWORD=PASSWORD))
        refused = complaint(on_clip(broker.url.replace("@", ":hunter2@"), "--mqtt-ca", cert))
    assert "refused the login" in refused and "hunter2" not in refused


@pytest.mark.parametrize(
    "url", ["localhost", "http://localhost:1", "mqtt://", "mqtt://a:12/hunter2@b", "mqtt://a:hunter2"]
)
def test_a_malformed_url_is_refused_and_not_repeated(url):
    with pytest.raises(UsageError, match="mqtt://") as caught:
        Broker(url, None)
    assert "hunter2" not in str(caught.value)


def test_a_recording_reaches_the_services_broker_only_if_the_command_line_says_so(broker, household, orl, tmp_path):
    (tmp_path / "service.toml").write_text(f'camera = "csi"\nmqtt = "{broker.url}"\ndevice = "door"')
    clip = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 8)
    options = ("--config", tmp_path / "service.toml", "--model", household, "--video", clip)
    with Listener(broker) as listener:
        assert len(finished(*options).records) == 2 and not broker.retained() and not listener.messages
        finished(*options, "--mqtt", broker.url)
        wait_for(lambda: listener.records("facerun/door/arrival"))


def test_an_arrival_waits_for_home_assistant_to_be_back_on_the_broker(broker):
    assistant = HomeAssistant(broker)
    with connected(broker) as output:
        output.update(status("Ada"))
        wait_for(lambda: assistant.entities)
        broker.kill()
        assistant.stop()
        announce(output, "Ada")
        broker.start()
        wait_for(broker.retained)
        assistant.start()
        wait_for(lambda: assistant.arrivals, 10)
    assistant.stop()
    assert [record["name"] for record in assistant.arrivals] == ["Ada"]


def test_home_assistant_loses_a_sensor_forgotten_while_it_was_down_and_regains_a_deleted_device(broker):
    def sensors():
        return {name for name in assistant.entities.values() if name in ("Ada", "Bo", "Forgotten")}

    with connected(broker) as output:
        output.update(status("Ada", "Bo"))
        wait_for(broker.retained)
        assistant = HomeAssistant(broker)
        wait_for(lambda: sensors() == {"Ada", "Bo"} and "facerun/door/forgotten" in broker.retained())
    assistant.stop()
    with connected(broker) as output:
        output.update(status("Ada"))
    with connected(broker) as output:
        output.update(status("Ada"))
        wait_for(lambda: broker.retained()["facerun/door/availability"] == "online")
        assistant.start()
        wait_for(lambda: sensors() == {"Ada"} and identifier("Bo") not in str(broker.retained()))
        assistant.delete_device()
        wait_for(lambda: sensors() == {"Ada"} and len(assistant.entities) == 7)
    assistant.stop()
