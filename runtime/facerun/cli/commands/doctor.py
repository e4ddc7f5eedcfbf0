"""`facerun doctor`. Each check imports its own libraries, since any of them may be what is broken."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

from facerun.app.settings import Settings
from facerun.cli.console import counted, emit, how_to_install
from facerun.core.errors import FacerunError
from facerun.core.version import __version__

_LIBRARIES = {
    "numpy": "numpy",
    "cv2": "opencv-python-headless",
    "PIL.Image": "pillow",
    "pi_heif": "pi-heif",
    "onnxruntime": "onnxruntime",
}
_DARKEST, _BROKER_TIMEOUT_S = 20, 6


def run(settings: Settings) -> int:
    passed = [_report("libraries", _libraries, settings)]
    if passed[0]:  # Otherwise importing them here could kill this process too.
        passed += [_report("model", _model, settings)]
        cameras = settings.cameras or (() if settings.web or settings.frigate else (settings,))
        passed += [_report(f"camera {one.name}" if one.name else "camera", _camera, one) for one in cameras]
        passed += [_report("frigate", _frigate, settings)] if settings.frigate else []
        passed += [_report("sync", _sync, replace(settings, sync=(url,))) for url in settings.sync]
    if settings.mqtt:
        passed.append(_report("broker", _broker, settings))
    if settings.web and passed[0]:
        passed.append(_report("web", _web, settings))
    return int(not all(passed))


def _report(name: str, check: Callable[[Settings], str], settings: Settings) -> bool:
    try:
        ok, detail = True, check(settings)
    except (FacerunError, OSError) as error:
        ok, detail = False, str(error)
    except ModuleNotFoundError as error:
        ok, detail = False, how_to_install(error)
    emit(
        {"check": name, "ok": ok, "detail": detail},
        f"{'ok ' if ok else 'FIX'}  {name:9}  {detail}",
        as_json=settings.json,
    )
    return ok


def _libraries(settings: Settings) -> str:
    found = []
    for module, package in _LIBRARIES.items():
        if module == "onnxruntime" and not find_spec(module):
            found.append("no onnxruntime (OpenCV runs the networks)")
            continue
        # In a process of its own, because a wheel built for another processor dies of a signal.
        top = module.partition(".")[0]
        script = f"import {module}; print({top}.__version__)"
        result = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
        if result.returncode:
            cause = signal.strsignal(-result.returncode) if result.returncode < 0 else result.stderr.strip()
            last_line = str(cause).rpartition("\n")[2]
            raise FacerunError(
                f"{package} does not load ({last_line}). Run: pip install -U --force-reinstall {package}"
            )
        found.append(f"{package} {result.stdout.strip()}")
    return ", ".join([f"facerun {__version__}", *found])


def _model(settings: Settings) -> str:
    import numpy as np

    from facerun.model.folder import read_model
    from facerun.people.upgrading import better_default
    from facerun.recognizer import Recognizer

    recognizer = Recognizer.load(settings.model)
    recognizer.identify(np.full((112, 92, 3), 128, np.uint8), cropped=True)
    if not (count := len(recognizer.people)):
        raise FacerunError(f"Nobody is enrolled in {settings.model}. Add someone with 'facerun enroll NAME'.")
    advice = better_default(read_model(settings.model))
    return f"{counted(count, 'person', 'people')} in {settings.model}" + (f". {advice}" if advice else "")


def _camera(settings: Settings) -> str:
    from itertools import islice

    from facerun.app.sources import open_frames

    with open_frames(settings, camera_seconds=2) as frames:
        times_s = []
        for frame in islice(frames, 60):
            times_s.append(frame.time_s)
    if frame.pixels.mean() < _DARKEST and not settings.video:  # The last frame, as exposure takes a moment to settle.
        raise FacerunError("The picture is too dark to name anyone. Uncover the lens, or add light.")
    rate = f" at {(len(times_s) - 1) / (times_s[-1] - times_s[0]):.0f} frames a second" if len(times_s) > 1 else ""
    return f"{frame.pixels.shape[1]}x{frame.pixels.shape[0]}{rate}"


def _broker(settings: Settings) -> str:
    from facerun.outputs.mqtt.broker import Broker

    broker, answers = Broker(settings.mqtt or "", settings.mqtt_ca), []
    client = broker.client()  # Under no device's identity, or it would push the running service off.
    client.on_connect = lambda _client, _data, _flags, reason, _more: answers.append(reason)
    deadline_s = time.monotonic() + _BROKER_TIMEOUT_S
    try:
        client.reconnect()
        while not answers and time.monotonic() < deadline_s and not client.loop(0.2):
            pass
        client.disconnect()
    except OSError as error:
        raise FacerunError(broker.failure(error)) from None
    if not answers or answers[0].is_failure:
        raise FacerunError(broker.refusal(answers[0]) if answers else broker.failure(None))
    return f"{broker.label} accepts the login"


def _frigate(settings: Settings) -> str:
    from facerun.neighbours.frigate_api import FrigateApi

    frigate = FrigateApi(settings.frigate or "", settings.frigate_ca)
    return f"{frigate.label} has version {frigate.version()}"


def _sync(settings: Settings) -> str:
    from facerun.neighbours.sync import Peer

    (peer := Peer(settings.sync[0])).digest()
    return f"{peer.server.label} accepts the token"


def _web(settings: Settings) -> str:
    from facerun.core.token import web_token
    from facerun.web.server import listen

    assert settings.web
    web_token()
    listen(*settings.web).close()
    return f"port {settings.web[1]} is free"
