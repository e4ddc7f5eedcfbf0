import json
import re
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright

from facerun.core.version import __version__
from faces import ROOT
from support import home_assistant
from support.cameras import Stage
from support.clips import needs, photos_of
from support.isolation import isolated
from support.running import DIRECT, Running, wait_for
from support.servers import PASSWORD, Mosquitto, find_program


def test_the_add_on_folder_holds_all_that_its_dockerfile_copies(tmp_path):
    subprocess.run([ROOT / "deploy/make-add-on", tmp_path / "facerun"], check=True)
    copied = re.findall(r"(?m)^COPY (.+) \S+$", (tmp_path / "facerun/Dockerfile").read_text())
    assert copied and all((tmp_path / "facerun" / name).exists() for names in copied for name in names.split())
    assert f'version: "{__version__}"' in (tmp_path / "facerun/config.yaml").read_text()


@isolated
def test_the_add_on_finds_the_broker_and_shows_its_page_through_ingress_alone(orl, tmp_path):
    needs("mosquitto", "chromium")
    if not home_assistant.PYTHON.exists():
        pytest.skip("needs Home Assistant; .ci/install-home-assistant installs it")
    (tmp_path / "hosts").write_text("127.0.0.1 localhost\n172.30.32.2 supervisor\n")
    subprocess.run(
        f"ip address add 172.30.32.2/32 dev lo && mount --bind {tmp_path}/hosts /etc/hosts", shell=True, check=True
    )
    stage = Stage.build(tmp_path / "stage")
    stage.show(orl / "s4/6.pgm")
    options = {
        "device": "home",
        "keep_days": 30,
        "sync": [],
        "cameras": [{"name": 'Tür "1"', "source": "csi", "rotate": "0"}],
    }
    (tmp_path / "options.json").write_text(json.dumps(options))
    variables = stage.csi_env | {"SUPERVISOR_TOKEN": "secret", "XDG_DATA_HOME": tmp_path, "FACERUN_WEB_TOKEN": ""}
    program = (home_assistant.PYTHON, "-I", ROOT / "tests/support/supervisor.py")
    with (
        Mosquitto(tmp_path, login=True) as broker,
        Running("secret", broker.port, PASSWORD, program=program) as supervisor,
    ):
        wait_for(lambda: supervisor.lines, 60)
        with (
            Running(program=(sys.executable, ROOT / "deploy/entrypoint.py"), env=variables) as run,
            sync_playwright() as playwright,
        ):
            wait_for(lambda: run.said("The page is at"))
            page = playwright.chromium.launch(
                executable_path=find_program("chromium"), args=["--disable-gpu"]
            ).new_page()
            page.goto(home_assistant.URL)
            frame = page.frame_locator("iframe")
            expect(frame.locator(".box")).to_have_text("Stranger", timeout=30_000)
            frame.get_by_role("link", name="People").click()
            frame.get_by_role("button", name="Add from photos").click()
            frame.get_by_label("Name").fill("Zoë a+b")
            frame.get_by_label("Photos", exact=True).set_input_files(photos_of(orl, "s4", 1, 2, 3))
            frame.get_by_role("button", name="Add", exact=True).click()
            wait_for(lambda: page.wait_for_timeout(20) or run.present() == ["Zoë a+b"])
            with pytest.raises(urllib.error.HTTPError, match="401"):
                DIRECT.open(
                    urllib.request.Request(
                        "http://127.0.0.1:8080/api/state", headers={"X-Forwarded-For": "172.30.32.2"}
                    )
                )
            assert (
                run.stop() == 0 and not run.said(PASSWORD) and not run.said("MQTT")
            )  # So the broker took every event.
