"""The main actions in iPhones' engine, from another network than the device's."""

import json
import subprocess
import urllib.error
import urllib.request
from contextlib import suppress

from facerun.household import people
from support.clips import needs, photos_of
from support.isolation import isolated
from support.running import DIRECT, FACERUN, TOKEN, Running, wait_for
from support.servers import quietly

DRIVER = "http://127.0.0.1:4444"


class Browser:
    """The few calls of the WebDriver protocol that this needs."""

    def __init__(self):
        self._path = ""
        options = {"webkitgtk:browserOptions": {"args": ["--automation"]}}
        self._path = "/" + wait_for(lambda: self._try("", {"capabilities": {"alwaysMatch": options}}), 60)["sessionId"]

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with DIRECT.open(
            urllib.request.Request(f"{DRIVER}/session{self._path}{path}", data, method=method), timeout=60
        ) as reply:
            return json.load(reply)["value"]

    def on(self, xpath, action, **body):
        def act():
            found = self._try("/element", {"using": "xpath", "value": xpath})
            return found and self._try(f"/element/{next(iter(found.values()))}/{action}", body, True)

        wait_for(act)

    def press(self, text):
        self.on(f"(//*[self::button or self::a][contains(., '{text}')])[last()]", "click")

    def shows(self, script):
        return wait_for(lambda: self.call("/execute/sync", {"script": f"return {script}", "args": []}))

    def _try(self, path, body, otherwise=None):
        with suppress(OSError):
            return self.call(path, body) or otherwise
        return None


@isolated
def test_sign_in_name_a_visitor_upload_rename_and_forget(stage, orl, tmp_path, monkeypatch):
    needs("WebKitWebDriver", "Xvfb")
    stage.show(orl / "s4/1.pgm")
    model, program = tmp_path / "model", ("unshare", "--net", *FACERUN)
    with Running(
        "--model", model, "--camera", "csi", "--web", "0.0.0.0:8080", program=program, env=stage.csi_env
    ) as run:
        wait_for(lambda: run.said("The page is at"))
        there = f"nsenter --net --target {run.process.pid}"
        link = f"""set -e; ip link add phone type veth peer name door netns {run.process.pid}
            ip address add 10.9.0.1/24 dev phone; ip link set phone up
            {there} ip address add 10.9.0.2/24 dev door; {there} ip link set door up"""
        subprocess.run(link, shell=True, check=True)
        variables = {
            "DISPLAY": ":71",
            "HOME": tmp_path,
            "WEBKIT_DISABLE_SANDBOX_THIS_IS_DANGEROUS": 1,
            "WEBKIT_DISABLE_COMPOSITING_MODE": 1,
            "no_proxy": "*",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        helpers = [
            quietly("Xvfb", ":71", "-nolock", "-screen", 0, "500x900x24"),
            quietly("WebKitWebDriver", "--port=4444"),
        ]
        try:
            browser = Browser()
            browser.call("/url", {"url": "http://10.9.0.2:8080/"})
            browser.on("//*[@id='token']", "value", text=TOKEN)
            browser.press("Sign in")
            browser.shows("document.querySelector('.stage img')?.naturalWidth && document.querySelector('.tile img')")
            browser.press("Stranger")
            browser.on("//dialog//input", "value", text="Ada")
            browser.press("Add this person")
            browser.shows("document.querySelector('.box')?.textContent == 'Ada'")
            browser.press("People")
            browser.press("Add from photos")
            browser.on("//dialog//input", "value", text="Bo")
            browser.on("//input[@type='file']", "value", text="\n".join(map(str, photos_of(orl, "s5", 1, 2))))
            browser.press("Add")
            browser.press("Done")
            browser.press("2 photos")
            browser.press("Rename")
            browser.on("//dialog//input", "value", text="b")
            browser.press("Rename")
            wait_for(lambda: people(model).keys() - {"Ada", "Bo"})
            browser.press("Undo")
            browser.shows("document.querySelector('.profile h2')?.textContent == 'Bo'")
            browser.press("Forget")
            browser.shows("document.querySelector('dialog')")
            browser.press("Forget")
            wait_for(lambda: list(people(model)) == ["Ada"])
            browser.press("History")
            browser.shows("document.querySelector('.days .name')?.textContent == 'Ada'")
            browser.call("", method="DELETE")
        finally:
            for helper in helpers:
                helper.terminate()
