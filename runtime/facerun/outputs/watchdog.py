"""Telling systemd that the loop is alive."""

import os
import socket
from contextlib import suppress

from facerun.outputs.base import Output, Status


class Watchdog(Output):
    """The signs of life stop when a camera's loop hangs, so systemd restarts that, but not one that waits."""

    def __init__(self, address: str) -> None:
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._watched = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._send("READY=1")

    def update(self, status: Status) -> None:
        text = status.camera_problem or status.model_problem or status.camera_caution
        text = text or f"Watching at {status.fps:.0f} frames a second."
        self._send(f"STATUS={text}" + ("\nWATCHDOG=1" if self._watched and not status.is_hung else ""))

    def close(self) -> None:
        self._send("STOPPING=1")
        self._socket.close()

    def _send(self, message: str) -> None:
        with suppress(OSError):  # systemd is busy, and the next one follows in half a second.
            self._socket.sendto(message.encode(errors="replace"), self._address)
