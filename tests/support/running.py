"""A facerun process, watched from outside."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self, TypeVar

Result = TypeVar("Result")
FACERUN = (sys.executable, "-m", "facerun")
_IMPORTED = [str(Path(__file__).parents[2] / folder) for folder in ("scripts", "tests")]
TOKEN = "the-token-of-the-tests"
SIGNED_IN = {"Authorization": f"Bearer {TOKEN}"}
_FOREIGN = re.compile("FACERUN_(MQTT|WEB|CONFIG|SYNC|FRIGATE)|NOTIFY_|WATCHDOG_|PYTHONUNBUFFERED")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition: Callable[[], Result | None], timeout_s: float = 30) -> Result:
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"not so within {timeout_s} s")
        time.sleep(0.02)
    return result


def environment(more: Mapping[str, object] | None = None) -> dict[str, str]:
    """Return an environment without the user's own broker, token or settings, in which this package imports."""
    kept = {key: value for key, value in os.environ.items() if not _FOREIGN.match(key)}
    path = os.pathsep.join(filter(None, (*_IMPORTED, os.environ.get("PYTHONPATH"))))
    return (
        kept
        | {"PYTHONPATH": path, "no_proxy": "*", "FACERUN_WEB_TOKEN": TOKEN}
        | {key: str(value) for key, value in (more or {}).items()}
    )


class Running:
    def __init__(
        self, *arguments: object, program: Sequence[object] = FACERUN, env: Mapping[str, object] | None = None
    ) -> None:
        command = [str(word) for word in (*program, *arguments)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdout=pipe, stderr=pipe, env=environment(env), encoding="utf-8")
        self.lines: list[str] = []
        self.messages: list[str] = []
        pairs = ((self.process.stdout, self.lines), (self.process.stderr, self.messages))
        self._readers = [threading.Thread(target=_collect, args=pair, daemon=True) for pair in pairs]
        for reader in self._readers:
            reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.stop(signal.SIGKILL)
        if failure:
            print(*self.lines[-10:], *self.messages[-30:], sep="\n", file=sys.stderr)

    @property
    def records(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in list(self.lines)]

    def story(self) -> list[tuple[str, str | None]]:
        return [(record["event"], record["name"]) for record in self.records]

    def present(self) -> list[str | None]:
        last = {record["visit"]: record for record in self.records}
        return [record["name"] for record in last.values() if record["event"] != "left"]

    def said(self, text: str) -> list[str]:
        return [message for message in self.messages if text in message]

    def wait(self, timeout_s: float = 60) -> int:
        code = self.process.wait(timeout_s)
        for reader in self._readers:
            reader.join()
        return code

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.wait()

    @property
    def page(self) -> str:
        """The address of the page, for a process started with `--web 0`."""
        return wait_for(lambda: self.said("The page is at"))[0].split()[-1]

    def request(self, path: str, method: str = "GET", body: bytes | None = None, **headers: str) -> tuple[int, Any]:
        """Return the status and the body, decoded if it is JSON."""
        named = SIGNED_IN | {key.replace("_", "-"): value for key, value in headers.items()}
        try:
            response = DIRECT.open(urllib.request.Request(self.page + path, body, named, method=method), timeout=30)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            data = response.read()
            return response.status, json.loads(data) if "json" in response.headers["Content-Type"] else data

    def state(self) -> dict[str, Any]:
        return self.request("api/state")[1]

    def resources(self) -> tuple[float, int, int]:
        """Return the resident megabytes, the threads and the open files."""
        folder = Path(f"/proc/{self.process.pid}")
        kilobytes = int((folder / "status").read_text().split("VmRSS:")[1].split()[0])
        files = []
        for _ in range(10):  # A request holds a file or two for a moment, and a leak holds them in every look.
            files.append(len(list((folder / "fd").iterdir())))
            time.sleep(0.03)
        return kilobytes * 1024 / 1e6, len(list((folder / "task").iterdir())), min(files)

    def cpu_s(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def finished(*arguments: object, **options: Any) -> Running:
    with Running(*arguments, **options) as run:
        run.wait()
    return run


def _collect(pipe: IO[str], lines: list[str]) -> None:
    with pipe:
        for line in pipe:
            lines.append(line.rstrip("\n"))
