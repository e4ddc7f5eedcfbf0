"""A stream that comes three times as fast as one core can decode it."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO, cast

import cv2

from endurance.trial import Finding, Setting
from faces import Placed, scene
from support.running import Running, wait_for
from support.servers import RtspCamera, quietly

SIZE, DELIMITER = (3840, 2160), b"\0\0\0\1\x09"
FROM_PIPE = (
    "-probesize",
    "100000",
    "-analyzeduration",
    "500000",
    "-use_wallclock_as_timestamps",
    1,
    "-f",
    "h264",
    "-i",
    "-",
    "-c",
    "copy",
)
STAY_S = 6  # Somebody is in view for this long, and then nobody.


def _one_second(path: Path, placed: list[Placed], frames: int) -> list[bytes]:
    """Return H.264 pictures with one key frame. They drift, which is small to send and dear to decode."""
    cv2.imwrite(str(still := path.with_suffix(".bmp")), scene(placed, SIZE))
    drift = "loop=-1:1,crop=3800:2160:mod(n\\,8):0:exact=1"
    codec = ("-c:v", "libx264", "-preset", "superfast", "-tune", "zerolatency", "-threads", 1, "-g", frames, "-aud", 1)
    quietly("ffmpeg", "-y", "-i", still, "-vf", f"format=yuv420p,{drift}", "-frames:v", frames, *codec, path).wait()
    return [DELIMITER + picture for picture in path.read_bytes().split(DELIMITER)[1:]]


def _decoding_fps(path: Path) -> float:
    capture, start_s = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]), time.process_time()
    return sum(iter(capture.grab, False)) / (time.process_time() - start_s)


def feed(pipe: IO[bytes], seconds: list[list[bytes]], entered_s: list[float]) -> None:
    start_s = time.monotonic()
    with suppress(OSError):  # The end of the trial closes the pipe.
        for second in count():
            if second % (2 * STAY_S) == STAY_S:
                entered_s.append(time.monotonic())
            for number, picture in enumerate(pictures := seconds[second // STAY_S % 2]):
                time.sleep(max(0, start_s + second + number / len(pictures) - time.monotonic()))
                pipe.write(picture)


def overload(setting: Setting) -> Iterator[Finding]:
    path, visitor = setting.folder / "second.h264", [(setting.orl / "s1/6.pgm", 1900.0, 1000.0, 600.0)]
    _one_second(path, visitor, 30)
    fps = round(3 * _decoding_fps(path))
    seconds = [_one_second(path, placed, fps) for placed in ([], visitor)]
    entered_s: list[float] = []
    late_s, megabytes = [], []
    with RtspCamera(setting.folder, FROM_PIPE) as camera:
        pipe = cast(IO[bytes], camera.processes[1].stdin)
        threading.Thread(target=feed, args=(pipe, seconds, entered_s), daemon=True).start()
        with Running("--model", setting.model, "--camera", camera.url, "--web", 0, "--still-faces") as run:
            wait_for(lambda: run.state()["health"]["frames"])
            for _ in range(2 if setting.short else 50):
                wait_for(lambda: not run.present())
                wait_for(lambda: run.present() == ["s1"])
                late_s.append(time.monotonic() - entered_s[-1])
                megabytes.append(run.resources()[0])
            says_so, arrivals = (
                not run.request("healthz")[1].get("keeping_up", True),
                run.story().count(("arrived", "s1")),
            )
    yield Finding(
        f"4K at {fps} frames a second, {len(late_s)} visits",
        f"{arrivals} arrivals, at worst {max(late_s):.2f} s late; "
        f"memory from {megabytes[1]:.0f} to {megabytes[-1]:.0f} MB; "
        f"health {'says' if says_so else 'does not say'} so",
        "under 2 s; flat",
        max(late_s) < 2 and megabytes[-1] < megabytes[1] + 30 and says_so and arrivals == len(late_s),
    )
