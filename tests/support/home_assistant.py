"""The real Home Assistant, from .ci/install-home-assistant. Start it only inside an `isolated` test."""

import asyncio
import json
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import aiohttp

from faces import ROOT
from support.running import DIRECT, wait_for

PYTHON = ROOT / "build/home-assistant/bin/python"
URL = "http://127.0.0.1:8123"
_SETTINGS = """
recorder:
automation: !include automations.yaml
command_line:
  - notify: {{name: phone, command: "cat > /dev/null"}}
  - notify: {{name: log, command: "(cat; echo) >> {log}"}}
"""
# The platform above passes on the message alone, so the whole call is written down beside it.
_LOGGER = {
    "triggers": [{"trigger": "event", "event_type": "call_service", "event_data": {"service": "phone"}}],
    "actions": [{"action": "notify.log", "data": {"message": "call {{ trigger.event.data.service_data | to_json }}"}}],
    "mode": "queued",
}


class HomeAssistant:
    def __init__(self, folder: Path) -> None:
        self._folder, self._log, self._token = folder, folder / "notifications", ""
        shutil.copytree(ROOT / "deploy/blueprints", folder / "blueprints/automation/facerun")
        (folder / "configuration.yaml").write_text(_SETTINGS.format(log=self._log))
        (folder / "automations.yaml").write_text("[]")
        self._log.touch()

    def __enter__(self) -> Self:
        self.start()
        user = {"name": "a", "username": "a", "password": "a-password", "language": "en", "client_id": f"{URL}/"}
        code = self.ask("/api/onboarding/users", user)["auth_code"]
        form = urllib.parse.urlencode({"grant_type": "authorization_code", "code": code, "client_id": f"{URL}/"})
        with DIRECT.open(f"{URL}/auth/token", form.encode()) as reply:
            self._token = json.load(reply)["access_token"]
        self._await_running()
        asyncio.run(self._keep_port())
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        if failure:
            print((self._folder / "home-assistant.log").read_text()[-5000:])

    def start(self) -> None:
        command = [PYTHON, "-m", "homeassistant", "--skip-pip", "--config", self._folder]
        self._process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={"PATH": "/usr/bin:/bin"}
        )
        if self._token:
            self._await_running()
        else:
            wait_for(lambda: self._try("/api/onboarding"), 180)

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait(60)

    def ask(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            URL + path, data, {"Authorization": f"Bearer {self._token}"} if self._token else {}
        )
        with DIRECT.open(request, timeout=60) as reply:
            return json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read()

    def add_broker(self, port: int) -> None:
        flow = self.ask("/api/config/config_entries/flow", {"handler": "mqtt"})
        answers = {
            "broker": "127.0.0.1",
            "port": port,
            "other_settings": {"set_client_cert": False, "set_ca_cert": "off"},
        }
        assert self.ask(f"/api/config/config_entries/flow/{flow['flow_id']}", answers)["type"] == "create_entry"

    def use_blueprints(self, **inputs: str) -> None:
        uses = [{"use_blueprint": {"path": f"facerun/{name}.yaml", "input": inputs}} for name in ("person", "stranger")]
        (self._folder / "automations.yaml").write_text(json.dumps([_LOGGER, *uses]))
        self.ask("/api/services/automation/reload", {})

    def states(self) -> dict[str, dict[str, Any]]:
        return {state["entity_id"]: state for state in self.ask("/api/states")}

    def notifications(self) -> list[dict[str, Any]]:
        return [json.loads(line[5:]) for line in self._log.read_text().splitlines() if line.endswith("}")]

    def _try(self, path: str) -> Any:
        with suppress(OSError):
            return self.ask(path)
        return None

    def _await_running(self) -> None:
        wait_for(lambda: (self._try("/api/config") or {}).get("state") == "RUNNING", 180)

    async def _keep_port(self) -> None:
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{URL}/api/websocket") as socket:
            for message in ({"type": "auth", "access_token": self._token}, {"id": 1, "type": "http/config/promote"}):
                await socket.receive()
                await socket.send_json(message)
            await socket.receive()
