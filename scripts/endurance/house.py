"""Trials of a whole house: eight cameras, and an hour with a portrait on the wall."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

import cv2
import numpy as np

from endurance.overload import DELIMITER, FROM_PIPE, feed
from endurance.trial import Finding, Setting
from facerun import Recognizer
from facerun.core.arrays import Pixels
from faces import Placed, scene, with_noise, write_video
from support.running import Running, wait_for
from support.servers import RtspCamera, quietly

FPS, CAMERAS, BUSY = 10, 8, 2


def _one_second(path: Path, photo: Path | None) -> list[bytes]:
    sway = 14 * np.sin(np.arange(FPS) * 2 * np.pi / FPS)
    frames = with_noise(scene([(photo, 320 + x, 240, 200)] if photo else []) for x in sway)
    codec = (
        "-c:v",
        "libx264",
        "-preset",
        "veryfast",
        "-tune",
        "zerolatency",
        "-pix_fmt",
        "yuv420p",
        "-b:v",
        "600k",
        "-aud",
        1,
    )
    quietly("ffmpeg", "-y", "-i", write_video(path.with_suffix(".avi"), frames, FPS), *codec, path).wait()
    return [DELIMITER + picture for picture in path.read_bytes().split(DELIMITER)[1:]]


def cameras(setting: Setting) -> Iterator[Finding]:
    """Half-way through, a quiet camera's server is killed and another's is frozen."""
    empty, visitor = (_one_second(setting.folder / "second.h264", photo) for photo in (None, setting.orl / "s1/6.pgm"))
    entered_s: list[list[float]] = [[] for _ in range(CAMERAS)]
    with ExitStack() as stack:
        servers = []
        for number in range(CAMERAS):
            (setting.folder / str(number)).mkdir()
            servers.append(stack.enter_context(RtspCamera(setting.folder / str(number), FROM_PIPE)))
            given = (
                cast(IO[bytes], servers[-1].processes[1].stdin),
                [empty, visitor if number < BUSY else empty],
                entered_s[number],
            )
            threading.Thread(target=feed, args=given, daemon=True).start()
        options = [f"--camera={number}={server.url}" for number, server in enumerate(servers)]
        run = stack.enter_context(Running("--model", setting.model, *options, "--web", 0))
        wait_for(lambda: sum(camera["fps"] > 5 for camera in run.state()["cameras"]) == CAMERAS, 60)

        def spell(seconds: float) -> tuple[float, list[float]]:
            started_s, used_s, seen, late_s = time.monotonic(), run.cpu_s(), len(run.lines), []
            while time.monotonic() - started_s < seconds:
                for record in run.records[seen:]:
                    seen += 1
                    if record["event"] == "arrived" and entered_s[int(record["camera"])][-1] > started_s:
                        late_s.append(time.monotonic() - entered_s[int(record["camera"])][-1])
                time.sleep(0.01)
            return (run.cpu_s() - used_s) / seconds, late_s

        cores, late_s = spell(14 if setting.short else 50)
        megabytes = run.resources()[0]
        servers[-1].kill()
        servers[-2].freeze()
        _, later_s = spell(14 if setting.short else 50)
    yield Finding(
        f"{CAMERAS} RTSP cameras, {BUSY} of them busy, with the page and the history",
        f"{cores:.0%} of a core, {megabytes:.0f} MB; {len(late_s)} arrivals at worst {max(late_s):.2f} s late, "
        f"and {len(later_s)} at worst {max(later_s):.2f} s late with two streams down",
        "one core, 250 MB, 1 s",
        cores < 1 and megabytes < 250 and max(late_s + later_s) < 1,
    )


def portrait(setting: Setting) -> Iterator[Finding]:
    """Each half minute someone walks past a portrait of a member, and every third one stands still for ten seconds."""
    rng, passes = np.random.default_rng(0), 6 if setting.short else 120
    hung: list[Placed] = [(setting.orl / "s2/8.pgm", 430, 190, 120), (setting.orl / "s33/1.pgm", 130, 110, 70)]
    room, ramp = scene(hung), np.linspace(-1, 1, 640, dtype=np.float32)[None, :, None]

    def frames() -> Iterator[Pixels]:
        for number in range(passes):
            photo, y, height = (
                setting.orl / f"s{rng.integers(1, 41)}/7.pgm",
                rng.uniform(170, 300),
                rng.uniform(130, 220),
            )
            xs = np.linspace(-80, 720, rng.integers(35, 70))[:: rng.choice((1, -1))]
            xs = np.insert(xs, (at := rng.integers(12, len(xs) - 12)), [xs[at]] * 10 * FPS * (number % 3 == 0))
            # Daylight drifts and slants, and in every other round the lamp goes off for five seconds.
            gains = np.ones((480, 1, 3), np.float32) * (rng.uniform(0.45, 1.2) + rng.uniform(-0.3, 0.3) * ramp)
            lit = cv2.multiply(room, gains, dtype=cv2.CV_8U)
            for index in range(30 * FPS):
                frame = lit
                if 0 <= index - 3 * FPS < len(xs):
                    frame = cv2.multiply(
                        scene([*hung, (photo, xs[index - 3 * FPS], y, height)]), gains, dtype=cv2.CV_8U
                    )
                is_dark = number % 2 and 23 * FPS <= index < 28 * FPS
                yield cv2.convertScaleAbs(frame, alpha=0.04 if is_dark else 1 + 0.15 * np.sin(index / 40))

    events = list(Recognizer.load(setting.model).watch(with_noise(frames()), FPS))
    arrivals = [event for event in events if event.kind == "arrived"]
    at_portrait = [event for event in arrivals if not 3 <= event.time % 30 < 21]
    lingering = [event for event in events if event.kind == "left" and not 3 <= event.time % 30 < 23]
    reached = len({int(event.time // 30) for event in arrivals if event not in at_portrait})
    yield Finding(
        f"{passes // 2} minutes with two portraits, in changing light",
        f"{len(at_portrait)} arrivals and {len(lingering)} departures with nobody there; "
        f"{reached} of {passes} people arrived, "
        f"in {len(arrivals)} visits",
        "none; all",
        not at_portrait and not lingering and reached == passes,
    )
