import io
import signal
import time

import cv2
import numpy as np
import pytest

from facerun import Recognizer
from facerun.household import forget
from support import home_assistant
from support.cameras import Stage
from support.clips import needs
from support.isolation import isolated
from support.running import Running, wait_for
from support.servers import Mosquitto

VISITOR, PICTURE = "event.facerun_door_visitor", "image.facerun_door_picture"


@isolated
def test_the_blueprints_notify_once_a_visit_across_restarts_of_all_three(household, orl, tmp_path):
    needs("mosquitto")
    if not home_assistant.PYTHON.exists():
        pytest.skip("needs Home Assistant; .ci/install-home-assistant installs it")
    stage, recognizer, expected = Stage.build(tmp_path / "stage"), Recognizer.load(household), []

    def start():
        options = ("--model", household, "--camera", "front=csi", "--mqtt", broker.url, "--device", "door")
        return Running(*options, env=stage.csi_env)

    def await_entities():
        wait_for(lambda: assistant.states().get("binary_sensor.facerun_door_s1", {}).get("state") == "off", 60)

    def visit(photo, name, message):
        expected.append(message)
        started_s = time.monotonic()
        stage.show(photo)
        wait_for(lambda: len(assistant.notifications()) >= len(expected), 60)
        print(f"{message}: notified after {time.monotonic() - started_s:.2f} s")
        assert [call["message"] for call in assistant.notifications()] == expected
        picture = assistant.ask(assistant.notifications()[-1]["data"]["image"])
        assert [face.name for face in recognizer.identify_photo(io.BytesIO(picture))] == [name]
        stage.show()
        wait_for(lambda: not run.present())

    with Mosquitto(tmp_path) as broker, home_assistant.HomeAssistant(tmp_path / "assistant") as assistant:
        assistant.add_broker(broker.port)
        with start() as run:
            await_entities()
            assistant.use_blueprints(visitor=VISITOR, picture=PICTURE, notify="notify.phone")
            visit(orl / "s1/6.pgm", "s1", "s1 is here (front)")
            seen = assistant.states()["sensor.facerun_door_s1_last_seen"]
            assert seen["attributes"]["camera"] == "front" and seen["state"][:4].isdecimal()
            visit(orl / "s30/1.pgm", None, "A stranger is here (front)")
            cv2.imwrite(
                str(tmp_path / "blurred.png"),
                cv2.GaussianBlur(np.asarray(cv2.imread(str(orl / "s2/8.pgm"))), (0, 0), 4.5),
            )
            stage.show(tmp_path / "blurred.png")
            wait_for(lambda: run.present() == [None])
            visit(orl / "s2/8.pgm", "s2", "s2 is here (front)")
            assistant.stop()
            forget(household, "s3")
            assistant.start()
            await_entities()
            wait_for(lambda: not any("s3" in entity for entity in assistant.states()))
            visit(orl / "s1/7.pgm", "s1", "s1 is here (front)")
            broker.kill()
            broker.start()
            visit(orl / "s2/8.pgm", "s2", "s2 is here (front)")
            run.stop(signal.SIGKILL)
        wait_for(lambda: assistant.states()[VISITOR]["state"] == "unavailable")
        with start() as run:
            await_entities()
            visit(orl / "s1/6.pgm", "s1", "s1 is here (front)")
            assert assistant.states()["sensor.facerun_door_front_people"]["state"] in ("nobody", "s1")
    log = (tmp_path / "assistant/home-assistant.log").read_text()
    assert not [line for line in log.splitlines() if "facerun" in line and ("ERROR" in line or "WARNING" in line)]
