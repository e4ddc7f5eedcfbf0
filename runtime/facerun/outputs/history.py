"""From events to what the history keeps of each visit, with few writes: an SD card wears."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facerun.core.results import Event
from facerun.history.keeper import Keeper, uptime_s
from facerun.history.store import MAX_VIEWS, Report, iso
from facerun.model.loaded import WatchedModel
from facerun.outputs.base import LastSeen, Output, Status
from facerun.vision.crop import to_jpeg

STILL_THERE_S = 120.0  # An open visit is written this often, so that a kill loses no more of its length.


@dataclass(slots=True)
class _Open:
    arrived_s: float
    written_s: float = 0.0
    clear_views: int = 0


class HistoryOutput(Output):
    def __init__(self, folder: Path, keep_days: int, keep_mb: int, model: WatchedModel, files: Collection[str]) -> None:
        """The cameras among `files` are recordings, which count as starting now."""
        self.keeper, self._model, self._files = Keeper(folder, keep_days, keep_mb, model), model, files
        self._open: dict[str, _Open] = {}
        self._started_s = uptime_s()

    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        if event.kind == "arrived":
            self._open[event.visit] = _Open(self._time_of(event))
        self._report(event, is_new=event.kind == "arrived")
        if event.kind == "left":
            del self._open[event.visit]

    def refresh(self, standing: Sequence[Event]) -> None:
        for event in standing:
            visit, clear_views = self._open[event.visit], sum(sample.usable for sample, _ in event.views[:MAX_VIEWS])
            if clear_views > visit.clear_views or self._time_of(event) - visit.written_s > STILL_THERE_S:
                self._report(event, pictured=clear_views > visit.clear_views)

    def update(self, status: Status) -> None:
        self.problem = self.keeper.problem
        self.keeper.poke()

    def last_seen(self) -> Mapping[str, LastSeen]:
        return {name: LastSeen(iso(seconds), camera) for name, (seconds, camera) in self.keeper.last_seen.items()}

    def close(self) -> None:
        self.keeper.close()

    def _time_of(self, event: Event) -> float:
        return self._started_s + event.time if event.camera in self._files else uptime_s()

    def _report(self, event: Event, *, is_new: bool = False, pictured: bool = True) -> None:
        visit, views = self._open[event.visit], event.views[:MAX_VIEWS]
        visit.written_s, visit.clear_views = self._time_of(event), sum(sample.usable for sample, _ in views)
        crops = [to_jpeg(crop, 88) for _, crop in views if pictured and crop is not None]
        rows = [sample.embedding[0] for sample, _ in views if len(sample.embedding) == 1]
        signature = np.mean(rows, axis=0).astype(np.float16).tobytes() if rows and not event.name else b""
        self.keeper.report(
            Report(
                event.visit,
                event.camera,
                event.track,
                visit.arrived_s,
                visit.written_s,
                is_open=event.kind != "left",
                is_new=is_new,
                name=event.name,
                views=crops,
                clear=visit.clear_views > 0,
                signature=(self._model.current.space, signature) if 0 < len(signature) <= 2048 else None,
            )
        )
