import cv2
import pytest

from faces import scene
from support.clips import needs
from support.frigate import Frigate
from support.running import Running, finished, wait_for
from support.servers import PASSWORD, Mosquitto


@pytest.fixture
def frigate(tmp_path):
    needs("mosquitto")
    with Mosquitto(tmp_path) as broker, Frigate(broker) as frigate:
        frigate.options = ("--frigate", frigate.url, "--mqtt", broker.url)
        yield frigate


@pytest.fixture
def run(frigate, household):
    with Running("--model", household, *frigate.options, "--web", 0, env={"FACERUN_FRIGATE_PASSWORD": PASSWORD}) as run:
        wait_for(lambda: frigate.publish("{") or any(one["dropped"] for one in run.state()["cameras"]))
        yield run
        assert run.stop() == 0 and not run.said("Traceback") and not run.said(PASSWORD)


@pytest.fixture
def snapshot(orl):
    def jpeg(*photos):
        placed = [(orl / f"{photo}.pgm", 200 + 150 * at, 130, 150) for at, photo in enumerate(photos)]
        return cv2.imencode(".jpg", scene(placed, (450, 450)))[1].tobytes()

    return jpeg


def test_members_get_a_label_and_every_face_a_visit(frigate, run, snapshot):
    events = {
        "1.0-member": [snapshot(), snapshot("s2/6"), snapshot("s2/7"), snapshot("s2/8")],
        "2.0-stranger": [snapshot("s30/1"), snapshot("s30/2")],
        "3.0-two": [snapshot("s30/1", "s3/8")],
        "4.0-back": [snapshot(), b"no picture"],
    }
    frigate.snapshots |= events | {"5.0-dog": [snapshot("s1/6")]}
    frigate.publish(*(frigate.message("new", id) for id in events), frigate.message("new", "5.0-dog", "dog"))
    wait_for(lambda: frigate.labels and len(run.present()) == 2)
    frigate.token, frigate.snapshots["6.0-short"] = "second", [snapshot("s21/1")]
    frigate.publish(
        *(frigate.message("end", id) for id in (*events, "6.0-short")), frigate.message("update", "1.0-member")
    )
    wait_for(lambda: len(run.records) == 6)
    assert frigate.labels == {"1.0-member": ("s2", pytest.approx(0.85, abs=0.15))}
    visits = wait_for(lambda: len(visits := finished("visits").records) == 3 and visits)
    assert sorted((one["camera"], one["name"] or "") for one in visits) == [
        ("porch", ""),
        ("porch", ""),
        ("porch", "s2"),
    ]
    assert all(visit["enrollable"] for visit in run.state()["visits"])


def test_malformed_and_flooding_messages_are_dropped_and_counted(frigate, run, snapshot):
    before = run.state()["cameras"][0]["dropped"]
    bad = [
        b"\xff",
        "[]",
        "[" * 50_000,
        '{"type": "new", "after": 1}',
        frigate.message("new", "../../config"),
        bytes(200_000),
    ]
    frigate.publish(*bad)
    wait_for(lambda: run.state()["cameras"][0]["dropped"] >= before + len(bad))
    frigate.publish(*(frigate.message("new", f"{number}.0-flood") for number in range(2000)))
    wait_for(lambda: run.state()["cameras"][0]["dropped"] > 1900)
    frigate.snapshots["1.0-real"] = [snapshot("s2/6"), snapshot("s2/7"), snapshot("s2/8")]
    frigate.publish(frigate.message("new", "1.0-real"))
    assert wait_for(lambda: frigate.labels)["1.0-real"][0] == "s2"


def test_a_wrong_login_is_named_and_not_repeated(frigate, household):
    run = finished("doctor", "--model", household, "--frigate", frigate.url.replace("//", "//admin:hunter2@"))
    assert "refused the login" in run.records[-1]["detail"] and "hunter2" not in str(run.lines + run.messages)
