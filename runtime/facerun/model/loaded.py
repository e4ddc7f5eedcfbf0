"""A model that is ready to run, and that follows its folder as it changes."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.model.embedder import Embedder
from facerun.model.folder import read_model, revision
from facerun.model.matcher import Matcher

log = logging.getLogger(__name__)
POLL_S = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class LoadedModel:
    space: str
    embedder: Embedder
    matcher: Matcher
    people: dict[str, int]


class WatchedModel:
    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self._threads, self._revision = folder, threads, revision(folder)
        self.current = self._read(None)
        self.problem: str | None = None  # why the folder cannot be read, while `current` stays in use
        self._polled_s = -math.inf

    def refresh(self) -> bool:
        """Take up a changed folder and return True. If it is damaged, raise once and keep the model in hand."""
        if (now := revision(self.folder)) == self._revision:
            return False
        self._revision = now
        self.current, self.problem = self._read(self.current), None
        return True

    def poll(self, now_s: float) -> None:
        """Refresh now and then. A folder that is half copied is no reason to stop watching."""
        if abs(now_s - self._polled_s) >= POLL_S:
            self._polled_s = now_s
            try:
                self.refresh()
            except (FacerunError, OSError) as error:
                if str(error) != self.problem:
                    log.warning("Keeping the model that is loaded. %s", error)
                self.problem = str(error)

    def _read(self, earlier: LoadedModel | None) -> LoadedModel:
        """An enrolment changes only the gallery, so the earlier embedder is kept where it still fits."""
        model = read_model(self.folder)
        embedder = earlier.embedder if earlier and earlier.space == model.space else Embedder(model, self._threads)
        return LoadedModel(model.space, embedder, Matcher(model), model.gallery.photo_counts())
