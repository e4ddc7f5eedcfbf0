"""How fast recognition is on this device."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facerun.app.scenes import synthetic_video
from facerun.app.settings import Settings
from facerun.app.sources import open_frames
from facerun.classifiers.gallery import Gallery
from facerun.core import board
from facerun.core.arrays import Pixels
from facerun.core.files import default_model_folder
from facerun.core.network import has_onnxruntime
from facerun.core.stages import STAGES, seconds_spent, stage
from facerun.core.version import __version__
from facerun.model.embedder import Embedder
from facerun.model.folder import has_model
from facerun.model.household import household_or_base, save_model
from facerun.recognizer import Recognizer
from facerun.vision.align import align
from facerun.vision.synthetic import synthetic_faces

FRAMES, SECONDS = 300, 5  # Each case stops at whichever comes first.
Frames = Iterator[tuple[Pixels, float]]


def bench(settings: Settings) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = settings.model
        if folder == default_model_folder() and not has_model(folder):
            folder = _synthetic_household(Path(scratch, "model"))
        recognizer = Recognizer.load(folder, settings.threads, min_face=settings.min_face)
        with _frames(settings) as frames:
            first = next(frames)[0]
        faces, size = len(recognizer.identify(first)), (first.shape[1], first.shape[0])  # This warms it up, too.
        start_up_s = _start_up_s(folder, first, Path(scratch))
    cases = {}
    with _frames(settings) as frames:
        cases["fresh_frame"] = _measure(frames, lambda frame, *_: recognizer.identify(frame))
    with _frames(settings) as frames:
        cases["tracked_face"] = _measure(frames, recognizer.watcher().update)
    empty = synthetic_video(FRAMES, size, with_face=False)
    cases["empty_scene"] = _measure(empty, recognizer.watcher().update)
    return {
        "board": board.board_name(),
        "cpu": board.cpu_name(),
        "threads": settings.threads,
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


@contextmanager
def _frames(settings: Settings) -> Iterator[Frames]:
    if settings.video or settings.camera:
        with open_frames(settings) as frames:
            yield ((frame.pixels, frame.time_s) for frame in frames)
    else:
        yield synthetic_video(FRAMES, settings.size or (640, 480), with_face=True)


def _measure(frames: Frames, work: Callable[[Pixels, float, int], object]) -> dict[str, dict[str, float]]:
    """Return milliseconds a frame for each stage, and for `work` from end to end, which leaves capture out."""
    rows: list[list[float]] = []
    end_s = time.monotonic() + SECONDS
    while len(rows) < FRAMES and time.monotonic() < end_s:
        seconds_spent.set(spent := dict.fromkeys(STAGES, 0.0))
        with stage("capture"):
            frame = next(frames, None)
        if frame is None:
            break
        start = time.perf_counter()
        work(*frame, len(rows))
        rows.append([*spent.values(), time.perf_counter() - start])
    seconds_spent.set(None)
    figures = np.vstack((np.mean(rows, axis=0), np.percentile(rows, (50, 95, 99), axis=0))).T
    named = [
        dict(zip(("mean", "median", "p95", "p99"), row, strict=True)) for row in (1000 * figures).round(4).tolist()
    ]
    return dict(zip((*STAGES, "end_to_end"), named, strict=True))


def _synthetic_household(folder: Path) -> Path:
    model = household_or_base(folder).model
    embedder, (faces, landmarks) = Embedder(model), synthetic_faces(5, 128)
    samples = [embedder(align(face, landmarks, embedder.geometry)) for face in faces]
    save_model(folder, replace(model, gallery=Gallery.of([f"Synthetic {n + 1}" for n in range(len(faces))], samples)))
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
