"""`facerun bench`: how fast recognition is on this device."""

import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facerun import board
from facerun.arrays import Pixels
from facerun.console import default_model_folder, emit
from facerun.household import add_samples, model_or_base
from facerun.model.embedder import Embedder
from facerun.model.folder import has_model
from facerun.network import has_onnxruntime
from facerun.nobody import made_up_faces
from facerun.recognizer import Recognizer
from facerun.sources.video import open_frames
from facerun.timing.scenes import made_up_video
from facerun.timing.stopwatch import Stopwatch
from facerun.version import __version__
from facerun.vision.align import align

FRAMES, SECONDS = 300, 5  # Each case stops at whichever comes first.
Frames = Iterator[tuple[Pixels, float]]


def run(args: Namespace) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.model
        if folder == default_model_folder() and not has_model(folder):
            folder = _made_up_household(Path(scratch, "model"))
        recognizer = Recognizer.load(folder, args.threads, min_face=args.min_face)
        with _frames(args) as frames:
            first = next(frames)[0]
        faces, size = len(recognizer.identify(first)), (first.shape[1], first.shape[0])  # This warms it up, too.
        start_up_s = _start_up_s(folder, first, Path(scratch))
    stopwatch, cases = Stopwatch(recognizer), {}
    with _frames(args) as frames:
        cases["fresh_frame"] = stopwatch.measure(_a_while(frames), lambda frame, *_: recognizer.identify(frame))
    with _frames(args) as frames:
        cases["tracked_face"] = stopwatch.measure(_a_while(frames), recognizer.watcher().update)
    empty = made_up_video(FRAMES, size, with_face=False)
    cases["empty_scene"] = stopwatch.measure(_a_while(empty), recognizer.watcher().update)
    report = {
        "board": board.board_name(),
        "cpu": board.cpu_name(),
        "threads": args.threads,
        "versions": {
            "facerun": __version__,
            "python": sys.version.split()[0],
            "numpy": np.__version__,
            "opencv": cv2.__version__,
            "onnxruntime": version("onnxruntime") if has_onnxruntime() else None,
        },
        "frame_size": size,
        "faces_in_first_frame": faces,
        "people": len(recognizer.people),
        "start_up_s": start_up_s,
        "peak_memory_mb": board.memory_mb(peak=True),
        "temperature_c": board.temperature_c(),
        "throttling": board.throttling(),
        "milliseconds": cases,
    }
    emit(report, _table(report), as_json=args.json)
    return 0


@contextmanager
def _frames(args: Namespace) -> Iterator[Frames]:
    if args.video or args.camera:
        with open_frames(args) as frames:
            yield ((frame.pixels, frame.time_s) for frame in frames)
    else:
        yield made_up_video(FRAMES, args.size or (640, 480), with_face=True)


def _a_while(frames: Frames) -> Frames:
    end = time.monotonic() + SECONDS
    for frame in islice(frames, FRAMES):
        yield frame
        if time.monotonic() > end:
            return


def _made_up_household(folder: Path) -> Path:
    model = model_or_base(folder)
    embedder, (faces, landmarks) = Embedder(model), made_up_faces(5, 128)
    for number, face in enumerate(faces, 1):
        add_samples(folder, f"Nobody {number}", [embedder(align(face, landmarks, embedder.geometry))], model.space)
    return folder


def _start_up_s(model: Path, frame: Pixels, scratch: Path) -> float:
    """Return the time from starting a new process to its first result."""
    photo = scratch / "frame.jpg"
    cv2.imwrite(str(photo), frame)
    start = time.perf_counter()
    command = [sys.executable, "-m", "facerun", "--model", str(model), "--images", str(photo)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        return round(time.perf_counter() - start, 3)


def _table(report: dict[str, Any]) -> str:
    facts: dict[str, Any] = report | {
        "versions": ", ".join(f"{name} {number}" for name, number in report["versions"].items() if number),
        "frame_size": "{}x{}".format(*report["frame_size"]),
        "throttling": None if report["throttling"] is None else ", ".join(report["throttling"]) or "none",
    }
    cases = facts.pop("milliseconds")
    lines = [f"{name.replace('_', ' '):22}{'not reported' if fact is None else fact}" for name, fact in facts.items()]
    for case, stages in cases.items():
        lines += [
            "",
            f"{case.replace('_', ' ') + ', ms':22}" + "".join(f"{heading:>9}" for heading in stages["detect"]),
        ]
        lines += [
            f"  {stage.replace('_', ' '):20}" + "".join(f"{ms:9.3f}" for ms in figures.values())
            for stage, figures in stages.items()
        ]
    return "\n".join(lines)
