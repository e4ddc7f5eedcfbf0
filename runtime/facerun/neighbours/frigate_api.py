"""Frigate's side of the conversation: its event messages, and the three calls that facerun makes."""

import json
import os
import re
from http.cookies import SimpleCookie
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from facerun.core.errors import FacerunError
from facerun.neighbours.http import Reply, Server, UnreachableError

MAX_MESSAGE_BYTES, MAX_SNAPSHOT_BYTES, MAX_LABEL = 100_000, 20_000_000, 100
_JSON = {"Content-Type": "application/json"}


class Message(NamedTuple):
    id: str
    camera: str
    has_ended: bool


def read_message(data: bytes) -> Message | None:
    """Return None for an event that is no person's. Raise ValueError for one that is malformed."""
    try:
        record = json.loads(data) if len(data) <= MAX_MESSAGE_BYTES else None
        kind, after = record["type"], record["after"]  # type: ignore[index]
        # The id becomes part of a path.
        is_sound = re.fullmatch(r"\w[\w.-]{0,63}", after["id"], re.ASCII) and re.fullmatch(
            r"[\w -]{1,100}", after["camera"]
        )
        if not is_sound or kind not in ("new", "update", "end"):
            raise ValueError("not an event")
        is_person = after["label"] == "person" and (kind == "end" or not after.get("false_positive"))
    except (KeyError, TypeError, RecursionError):
        raise ValueError("not an event") from None
    return Message(after["id"], after["camera"], kind == "end") if is_person else None


class FrigateApi:
    def __init__(self, url: str, certificate: Path | None) -> None:
        server = self._server = Server(
            "Frigate", url, timeout_s=5, max_bytes=MAX_SNAPSHOT_BYTES, certificate=certificate
        )
        self.label, self._token = server.label, ""
        self._user = unquote(server.url.username or "") or os.environ.get("FACERUN_FRIGATE_USER", "admin")
        self._password = unquote(server.url.password or "") or os.environ.get("FACERUN_FRIGATE_PASSWORD")

    def version(self) -> str:
        """Frigate gives this to anyone, so a list of events is asked for too, which tries the login."""
        if self._ask("GET", "/api/events?limit=1").status != 200:
            raise FacerunError(f"What answers in place of {self.label} is not Frigate. Check the address.")
        return ascii(self._ask("GET", "/api/version").body[:40].decode(errors="replace")).strip("'")

    def snapshot(self, event: str) -> bytes | None:
        """Return the best picture of the person so far, with nothing drawn on it."""
        reply = self._ask("GET", f"/api/events/{event}/snapshot.jpg?crop=1&bbox=0&timestamp=0&quality=95")
        return reply.body if reply.status == 200 else None

    def set_label(self, event: str, name: str, score: float) -> bool:
        """An empty name clears it. Return False if Frigate does not know the event."""
        body = {"subLabel": name[:MAX_LABEL]} | ({"subLabelScore": round(score, 3)} if name else {})
        return self._ask("POST", f"/api/events/{event}/sub_label", json.dumps(body).encode()).status == 200

    def _ask(self, method: str, path: str, body: bytes | None = None) -> Reply:
        try:
            if (reply := self._server.ask(method, path, self._headers(), body)).status == 401:
                self._log_in()
                reply = self._server.ask(method, path, self._headers(), body)
        except UnreachableError as error:
            advice = " Save a copy of it, and give that to --frigate-ca." if "not trusted" in str(error) else ""
            raise UnreachableError(f"{error}{advice}") from None
        if reply.status in (401, 403):
            raise FacerunError(f"{self.label} does not let this user set labels. Give facerun one with the admin role.")
        if reply.status >= 500:
            raise UnreachableError(f"{self.label} answers with status {reply.status}. Check its log.")
        return reply

    def _headers(self) -> dict[str, str]:
        return _JSON | ({"Authorization": f"Bearer {self._token}"} if self._token else {})

    def _log_in(self) -> None:
        if self._password:
            login = json.dumps({"user": self._user, "password": self._password}).encode()
            reply = self._server.ask("POST", "/api/login", _JSON, login)
            # The cookie's name is one of Frigate's settings.
            cookies = [one for text in reply.headers.get_all("Set-Cookie", ()) for one in SimpleCookie(text).values()]
            if reply.status == 200 and cookies:
                self._token = min(cookies, key=lambda cookie: cookie.key != "frigate_token").value
                return
        raise FacerunError(
            f"{self.label} {'refused the' if self._password else 'asks for a'} login. "
            "Check FACERUN_FRIGATE_USER and FACERUN_FRIGATE_PASSWORD."
        )
