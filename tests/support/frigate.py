"""A stand-in for Frigate 0.18, after frigate/api/{auth,event,media}.py and its MQTT events."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qs, urlsplit

from paho.mqtt.publish import multiple

from support.servers import PASSWORD, Mosquitto


class Frigate(ThreadingHTTPServer):
    def __init__(self, broker: Mosquitto) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self._broker = f"http://127.0.0.1:{self.server_port}", broker
        self.snapshots: dict[str, list[bytes]] = {}  # Each is the best for one request, and the last stays.
        self.labels: dict[str, tuple[str, float]] = {}
        self.token = "first"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def message(self, kind: str, id: str, label: str = "person") -> str:
        after = {"id": id, "camera": "porch", "label": label, "sub_label": None, "false_positive": False}
        return json.dumps({"type": kind, "before": after, "after": after})

    def publish(self, *payloads: str | bytes) -> None:
        multiple([("frigate/events", payload, 1, False) for payload in payloads], "127.0.0.1", self._broker.port)


class _Handler(BaseHTTPRequestHandler):
    server: Frigate

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/api/version":
            return self._answer(200, b"0.18.0")
        if not self._is_signed_in():
            return self._answer(401)
        if url.path == "/api/events":
            return self._answer(200, b"[]")
        event = re.fullmatch(r"/api/events/([^/]+)/snapshot.jpg", url.path)
        is_plain = all(parse_qs(url.query).get(key) == ["0"] for key in ("bbox", "timestamp"))
        if event and is_plain and (snapshots := self.server.snapshots.get(event[1])):
            return self._answer(200, snapshots.pop(0) if snapshots[1:] else snapshots[0])
        return self._answer(404, b'{"success": false}')

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/login":
            return self._answer(200 if body == {"user": "admin", "password": PASSWORD} else 401, cookie=True)
        if not self._is_signed_in() or "Origin" in self.headers:
            return self._answer(401)
        if len(body["subLabel"]) > 100 or not 0 < body.get("subLabelScore", 1) <= 1:
            return self._answer(422)
        self.server.labels[self.path.split("/")[3]] = body["subLabel"], body.get("subLabelScore")
        return self._answer(200, b'{"success": true}')

    def log_message(self, *_: object) -> None:
        pass

    def _is_signed_in(self) -> bool:
        return self.headers["Authorization"] == f"Bearer {self.server.token}"

    def _answer(self, status: int, body: bytes = b"", *, cookie: bool = False) -> None:
        self.send_response(status)
        if cookie and status == 200:
            self.send_header("Set-Cookie", f"frigate_token={self.server.token}; HttpOnly; Path=/; SameSite=lax")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
