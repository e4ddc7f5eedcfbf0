"""A real MQTT broker and a real RTSP server, on loopback only."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from support.running import wait_for

PASSWORD = "s3cret-Pw"


def find_program(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join((os.environ["PATH"], "/usr/sbin", "/usr/local/sbin")))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def quietly(*command: object, **options: Any) -> subprocess.Popen[bytes]:
    words = [find_program(str(command[0])) or str(command[0]), *map(str, command[1:])]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)


class Server:
    def __init__(self, program: str, config: Path) -> None:
        self.port = free_port()
        self.processes: list[subprocess.Popen[bytes]] = []
        self._command = (program, "-c", config) if program == "mosquitto" else (program, config)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self.processes.append(quietly(*self._command))
        wait_for(self._listens)

    def kill(self) -> None:
        while self.processes:
            process = self.processes.pop(0)
            process.kill()
            process.wait()

    def _listens(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class Mosquitto(Server):
    """`kill` loses all that it retains. `shut_down` keeps that, and its subscribers' sessions."""

    def __init__(self, folder: Path, *, login: bool = False, certificate: tuple[Path, Path] | None = None) -> None:
        super().__init__("mosquitto", folder / "mosquitto.conf")
        self.url = f"mqtt{'s' if certificate else ''}://{'door@' if login else ''}127.0.0.1:{self.port}"
        lines = [f"listener {self.port} 127.0.0.1", f"user {getpass.getuser()}", f"allow_anonymous {not login}".lower()]
        lines += ["persistence true", f"persistence_location {folder}/", "max_queued_messages 10000"]
        if login:
            quietly("mosquitto_passwd", "-c", "-b", folder / "passwords", "door", PASSWORD).wait()
            lines.append(f"password_file {folder}/passwords")
        if certificate:
            lines += [f"certfile {certificate[0]}", f"keyfile {certificate[1]}"]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def shut_down(self) -> None:
        process = self.processes.pop()
        process.terminate()
        process.wait()

    def retained(self) -> dict[str, str]:
        """Return what a newcomer is told."""
        with Listener(self) as newcomer:
            return {message.topic: message.payload.decode() for message in newcomer.messages if message.retain}


class Listener:
    """A subscriber to everything. With an identity, the broker keeps messages for it while it reconnects."""

    def __init__(self, broker: Mosquitto, identity: str = "") -> None:
        self.messages: list[MQTTMessage] = []
        self._listed = False
        client = self._client = Client(CallbackAPIVersion.VERSION2, identity, clean_session=not identity)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_unsubscribe = lambda *_: setattr(self, "_listed", True)
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", broker.port)
        client.subscribe("#", 1 if identity else 0)
        client.unsubscribe("nothing")  # Its answer follows the retained messages.
        client.loop_start()
        wait_for(lambda: self._listed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def records(self, topic: str) -> list[dict[str, Any]]:
        return [json.loads(message.payload) for message in list(self.messages) if message.topic == topic]


class RtspCamera(Server):
    """mediamtx behind a password, fed by an ffmpeg with the given input and codec options."""

    def __init__(self, folder: Path, feed: Sequence[object]) -> None:
        super().__init__("mediamtx", folder / "mediamtx.yml")
        self.url, self._feed = f"rtsp://admin:{PASSWORD}@127.0.0.1:{self.port}/door", feed
        user = {"user": "admin", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
        config: dict[str, object] = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [user],
        }
        config["readTimeout"] = "60s"  # The feed must outlast a freeze.
        others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        (folder / "mediamtx.yml").write_text(json.dumps(config | others | {"paths": {"door": {}}}))

    def start(self) -> None:
        super().start()
        output = ("-f", "rtsp", "-rtsp_transport", "tcp", self.url)
        self.processes.append(quietly("ffmpeg", *self._feed, *output, stdin=subprocess.PIPE, bufsize=0))

    def freeze(self) -> None:
        """Leave every connection open and silent."""
        self.processes[0].send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.processes[0].send_signal(signal.SIGCONT)

    def is_published(self) -> bool:
        return quietly("ffprobe", "-analyzeduration", "1", "-probesize", "32", self.url).wait() == 0


H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-pix_fmt", "yuv420p", "-threads", "1")


def looped(clip: Path) -> tuple[object, ...]:
    """Return the feed that plays a clip for ever, as H.264 with one key frame a round."""
    encoded = clip.with_suffix(".h264.mp4")
    quietly("ffmpeg", "-y", "-i", clip, *H264, encoded).wait()
    return ("-re", "-stream_loop", "-1", "-i", encoded, "-c", "copy")


def playable_frames(video: Path) -> int:
    counting = ("-v", "quiet", "-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0")
    answer = subprocess.run(["ffprobe", *counting, video], capture_output=True, text=True).stdout.strip()
    return int(answer) if answer.isdecimal() else 0
