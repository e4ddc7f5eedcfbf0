"""Starts facerun in a container. As a Home Assistant add-on, it turns the add-on's options into a settings file."""

import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from facerun.core.errors import FacerunError
from facerun.neighbours.http import Server

INGRESS, PORT = "172.30.32.2", 8080  # The Supervisor's address, which has checked the user's login.


def broker() -> str | None:
    """Return the URL of the broker add-on, if there is one."""
    supervisor = Server("the Supervisor", "http://supervisor", timeout_s=20, max_bytes=1_000_000)
    with suppress(FacerunError, ValueError, KeyError, TypeError):
        reply = supervisor.ask("GET", "/services/mqtt", {"Authorization": f"Bearer {os.environ['SUPERVISOR_TOKEN']}"})
        found = json.loads(reply.body)["data"]
        login = f"{quote(found['username'], '')}:{quote(found['password'], '')}@" if found.get("username") else ""
        return f"mqtt{'s' * bool(found.get('ssl'))}://{login}{found['host']}:{int(found['port'])}"
    sys.stderr.write("Home Assistant names no MQTT broker. Install the Mosquitto add-on, or set the option mqtt.\n")
    return None


def settings_of(options: dict[str, Any]) -> str:
    """Return TOML, whose strings, numbers and lists are written as JSON's are."""

    def lines(values: dict[str, Any]) -> list[str]:
        given = {key: value for key, value in values.items() if value not in (None, "", [])}
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]

    cameras = options.pop("cameras", [])
    for secret in ("frigate_user", "frigate_password", "sync_token"):
        if value := options.pop(secret, None):
            os.environ[f"FACERUN_{secret.upper()}"] = value
    text = lines(options | {"web": f"0.0.0.0:{PORT}", "trust": INGRESS, "mqtt": options.get("mqtt") or broker()})
    for camera in cameras:
        text += [f"[cameras.{json.dumps(camera.pop('name'), ensure_ascii=False)}]", *lines(camera)]
    return "\n".join(text)


def main() -> None:
    arguments = sys.argv[1:] or ["--web", f"0.0.0.0:{PORT}"]
    options = Path(os.environ.get("XDG_DATA_HOME", "/data"), "options.json")
    if "SUPERVISOR_TOKEN" in os.environ and not sys.argv[1:]:
        # Outside /data, so that the broker's password is in no backup.
        (settings := Path(tempfile.mkdtemp(), "facerun.toml")).write_text(
            settings_of(json.loads(options.read_bytes())), "utf-8"
        )
        arguments = ["--config", str(settings)]
        del os.environ["SUPERVISOR_TOKEN"]
    os.execv(sys.executable, [sys.executable, "-m", "facerun", *arguments])


if __name__ == "__main__":
    main()
