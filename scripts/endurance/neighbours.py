"""Trials of other products' APIs under load, and of devices that share their people."""

import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

import cv2

from endurance.trial import Finding, Setting
from facerun.enrolment import enroll_photos
from facerun.household import forget, people, rename
from faces import scene
from support.cameras import Stage
from support.clients import FORM, form
from support.running import TOKEN, Running, wait_for


def api_load(setting: Setting) -> Iterator[Finding]:
    jpeg = cv2.imencode(".jpg", scene([(setting.orl / "s2/8.pgm", 320, 240, 200)]), (cv2.IMWRITE_JPEG_QUALITY, 90))[1]
    body, stage = b"".join(form({"file": jpeg.tobytes()})), Stage.build(setting.folder / "stage")
    done, answers = threading.Event(), Counter[bool]()

    def ask(connection: HTTPConnection) -> float:
        started_s = time.perf_counter()
        connection.request("POST", "/api/v1/recognition/recognize", body, FORM | {"x-api-key": TOKEN})
        with connection.getresponse() as response:
            answers[response.status == 200 and b'"s2"' in response.read()] += 1
        return time.perf_counter() - started_s

    def client() -> None:
        connection = HTTPConnection(urlsplit(run.page).netloc, timeout=15)
        try:
            while not done.is_set():
                ask(connection)
        except OSError:
            answers[False] += 1

    with Running("--model", setting.model, "--camera", "csi", "--web", 0, env=stage.csi_env) as run:
        alone = HTTPConnection(urlsplit(run.page).netloc)
        request_ms = 1000 * median(ask(alone) for _ in range(200))
        clients, late_s, megabytes = [threading.Thread(target=client) for _ in range(8)], [], []
        for thread in clients:
            thread.start()
        end_s = time.monotonic() + (8 if setting.short else 300)
        while time.monotonic() < end_s:
            stage.show(setting.orl / "s1/6.pgm")
            shown_s = time.monotonic()
            wait_for(run.present)
            late_s.append(time.monotonic() - shown_s)
            stage.show()
            wait_for(lambda: not run.present())
            megabytes.append(run.resources()[0])
        done.set()
        for thread in clients:
            thread.join()
    yield Finding("CompreFace's route, one 640x480 JPEG", f"{request_ms:.1f} ms a request", "8 ms", request_ms < 8)
    yield Finding(
        "8 clients at once, beside a camera",
        f"{answers[False]} errors in {answers.total():,} requests; "
        f"memory from {megabytes[1]:.0f} to {megabytes[-1]:.0f} MB; "
        f"{len(late_s)} arrivals at worst {max(late_s):.2f} s late",
        "none; flat; 1 s",
        not answers[False] and megabytes[-1] < megabytes[1] + 10 and max(late_s) < 1,
    )


def sync(setting: Setting) -> Iterator[Finding]:
    """Two devices share through a third. One of them is offline while each of the three changes something."""
    door, hall, garden = (shutil.copytree(setting.model, setting.folder / name) for name in ("door", "hall", "garden"))
    with ExitStack() as stack:
        middle = stack.enter_context(Running("--model", door, "--web", 0))
        join = partial(Running, "--sync", middle.page, "--model")
        stack.enter_context(join(hall))
        forget(door, "s1")
        rename(hall, "s2", "Ada")
        for name in ("s1", "s4"):
            enroll_photos(garden, name, [setting.orl / name / f"{number}.pgm" for number in (6, 7)])
        wait_for(lambda: people(door) == people(hall))
        met_s = time.monotonic()
        stack.enter_context(join(garden))
        wait_for(lambda: people(door) == people(hall) == people(garden), 90)
        seconds = time.monotonic() - met_s
    is_right = list(people(garden)) == ["Ada", "s3", "s4"]
    measured = f"alike {seconds:.1f} s after meeting, with {', '.join(people(garden))}"
    yield Finding("three devices, one of them offline at first", measured, "a minute", seconds < 60 and is_right)
