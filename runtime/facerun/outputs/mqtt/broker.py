"""From an MQTT URL to a client, and from its failures to words."""

import os
import socket
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from facerun.core.errors import FacerunError, UsageError

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_S = 20


def _without_delay(_client: Client, _data: object, opened: Any) -> None:
    """A picture and its event follow each other, and Nagle's rule would hold the second back."""
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class Broker:
    def __init__(self, url: str, authority: Path | None) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
            valid = self._host.encode("idna") and parts.scheme in _PORTS and parts.path in ("", "/")
        except (ValueError, KeyError):
            valid = False
        if not valid or parts.query or parts.fragment:
            raise UsageError(
                "--mqtt needs mqtt://[USER@]HOST[:PORT] or mqtts://..., with the password in FACERUN_MQTT_PASSWORD."
            )
        self.label = f"{self._host}:{self._port}"
        self._user = unquote(parts.username or "") or os.environ.get("FACERUN_MQTT_USER")
        self._password = unquote(parts.password or "") or os.environ.get("FACERUN_MQTT_PASSWORD")
        self._tls = None
        if parts.scheme == "mqtts":
            try:
                self._tls = ssl.create_default_context(cafile=authority)
            except OSError:
                raise FacerunError(f"{authority} is missing or not a PEM certificate. Check --mqtt-ca.") from None
        elif authority:
            raise UsageError("--mqtt-ca needs an mqtts:// URL; mqtt:// is not encrypted.")

    def client(self, identity: str = "") -> Client:
        """Return a client that connects, and keeps reconnecting, once its loop is started."""
        client = Client(CallbackAPIVersion.VERSION2, identity)
        if self._user:
            client.username_pw_set(self._user, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        client.reconnect_delay_set(1, 5)
        client.on_socket_open = _without_delay
        client.connect_async(self._host, self._port, _KEEPALIVE_S)
        return client

    def refusal(self, reason: ReasonCode) -> str:
        return (
            f"The MQTT broker {self.label} refused the login ({str(reason).lower()}). "
            "Check the user in mqtt://USER@HOST and the password in FACERUN_MQTT_PASSWORD."
        )

    def failure(self, error: BaseException | None) -> str:
        if isinstance(error, ssl.SSLCertVerificationError):
            return (
                f"The certificate of the MQTT broker {self.label} is not trusted ({error.verify_message.rstrip('.')}). "
                "Use the host name that it is made out to, and pass its authority with --mqtt-ca."
            )
        cause = getattr(error, "strerror", None) or "no answer"
        return (
            f"Cannot reach the MQTT broker {self.label} ({cause.lower()}). "
            "Check that it runs, its address, and whether it wants mqtt:// or mqtts://."
        )
