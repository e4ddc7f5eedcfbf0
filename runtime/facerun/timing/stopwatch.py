"""Timing the stages of a real recogniser, frame by frame."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from facerun.arrays import Pixels
from facerun.recognizer import Recognizer

STAGES = ("capture", "detect", "align", "features", "project", "match")
Summary = dict[str, dict[str, float]]


class Stopwatch:
    """Wraps a recogniser's stages in timers, so what is timed is the code that runs."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._spent = dict.fromkeys(STAGES, 0.0)
        self._running = False
        embedder = recognizer.model.embedder
        for owner, method, stage in (
            (recognizer.detector, "detect", "detect"),
            (recognizer.detector, "refine", "detect"),
            (embedder, "view", "align"),
            (embedder, "extract", "features"),
            (embedder, "project", "project"),
            (recognizer.model.judge, "distances", "match"),
        ):
            setattr(owner, method, self._timed(stage, getattr(owner, method)))

    def _timed(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            if self._running:  # One stage may call another.
                return function(*arguments, **keywords)
            self._running, start = True, time.perf_counter()
            try:
                return function(*arguments, **keywords)
            finally:
                self._running = False
                self._spent[stage] += time.perf_counter() - start

        return timed

    def measure(self, frames: Iterator[tuple[Pixels, float]], work: Callable[[Pixels, float, int], object]) -> Summary:
        """Return milliseconds a frame for each stage, and for `work` from end to end, which leaves capture out."""
        capture = self._timed("capture", lambda: next(frames, None))
        rows: list[list[float]] = []
        while True:
            self._spent = dict.fromkeys(STAGES, 0.0)
            if (frame := capture()) is None:
                break
            start = time.perf_counter()
            work(frame[0], frame[1], len(rows))
            rows.append([*self._spent.values(), time.perf_counter() - start])
        columns = 1000 * np.array(rows).T
        return {
            stage: dict(
                zip(
                    ("mean", "median", "p95", "p99"),
                    np.round([ms.mean(), *np.percentile(ms, (50, 95, 99))], 4).tolist(),
                    strict=True,
                )
            )
            for stage, ms in zip((*STAGES, "end_to_end"), columns, strict=True)
        }
