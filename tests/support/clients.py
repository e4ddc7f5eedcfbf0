"""Other products' clients: CompreFace's and DeepStack's own, and Double Take's requests and verdict."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from faces import ROOT
from support.running import DIRECT, TOKEN

SDKS = ROOT / "build/clients"  # They need an older urllib3, so .ci/install-servers keeps them apart.


def with_sdks(script: str, *arguments: object) -> Any:
    """Run a script that has the clients, and return the JSON that it prints."""
    command = [sys.executable, "-S", "-c", script, *map(str, arguments)]
    run = subprocess.run(command, env={"PYTHONPATH": str(SDKS), "no_proxy": "*"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def form(fields: Mapping[str, str | bytes]) -> Iterator[bytes]:
    for name, value in fields.items():
        about = '; filename="a.jpg"\r\nContent-Type: image/jpeg' if isinstance(value, bytes) else ""
        yield f'--cut\r\nContent-Disposition: form-data; name="{name}"{about}\r\n\r\n'.encode()
        yield (value if isinstance(value, bytes) else value.encode()) + b"\r\n"
    yield b"--cut--\r\n"


FORM = {"Content-Type": "multipart/form-data; boundary=cut"}


class DoubleTake:
    """After api/src/util/detectors of jakowenko/double-take. Its uploads have no length."""

    def __init__(self, page: str, detector: str, key: str = TOKEN) -> None:
        self._page, self._is_compreface, self._key = page, detector == "compreface", key

    def train(self, name: str, photo: bytes) -> tuple[int, Any]:
        if self._is_compreface:
            return self._ask(f"faces?subject={quote(name)}", {"file": photo})
        return self._ask("register", {"image": photo, "userid": name})

    def remove(self, name: str) -> tuple[int, Any]:
        return (
            self._ask(f"faces?subject={quote(name)}", None)
            if self._is_compreface
            else self._ask("delete", {"userid": name})
        )

    def recognize(self, photo: bytes) -> tuple[int, Any]:
        if self._is_compreface:
            return self._ask("recognize?face_plugins=undefined&det_prob_threshold=0.8", {"file": photo})
        return self._ask("recognize", {"image": photo})

    def verdicts(self, photo: bytes) -> list[tuple[str, bool]]:
        """Return each face's name as it is shown, and whether it is a match by the default limits."""
        data, faces = self.recognize(photo)[1], []
        if self._is_compreface:
            assert "result" in data or data["code"] == 28
            for face in data.get("result", ()):
                best = (face["subjects"] or [{"subject": "unknown", "similarity": 0}])[0]
                faces.append((best["subject"], best["similarity"], face["box"]))
        else:
            faces = [(face["userid"], face["confidence"], face) for face in data["predictions"]]
        areas = [(box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"]) for *_, box in faces]
        return [
            (name.lower() if score >= 0.4 else "unknown", score >= 0.6 and area >= 10_000)
            for (name, score, _), area in zip(faces, areas, strict=True)
        ]

    def _ask(self, path: str, fields: dict[str, str | bytes] | None) -> tuple[int, Any]:
        root, headers = (
            ("api/v1/recognition/", {"x-api-key": self._key}) if self._is_compreface else ("v1/vision/face/", {})
        )
        body = fields and form(fields | ({} if self._is_compreface else {"api_key": self._key}))
        request = urllib.request.Request(
            self._page + root + path, body or None, headers | FORM, method="POST" if body else "DELETE"
        )
        try:
            reply = DIRECT.open(request, timeout=15)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, json.load(reply)
