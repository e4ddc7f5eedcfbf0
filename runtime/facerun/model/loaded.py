"""A model that is ready to run, and that follows its folder as it changes."""

import logging
import math
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.core.network import shipped
from facerun.model.embedder import Embedder
from facerun.model.folder import has_model, read_model, revision
from facerun.model.matcher import Matcher
from facerun.model.model import DEFAULT_PIPELINE

log = logging.getLogger(__name__)
POLL_S = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class LoadedModel:
    space: str
    embedder: Embedder
    matcher: Matcher
    people: dict[str, int]


class WatchedModel:
    def __init__(self, folder: Path, threads: int, *, may_be_absent: bool = False) -> None:
        self.is_stored = not may_be_absent  # Until a model has been there, the default stands in, with nobody in it.
        self._turn = threading.Lock()
        self.folder, self._threads, self._revision = folder, threads, revision(folder)
        self.current = self._read(None)
        self.problem: str | None = None  # why the folder cannot be read, while `current` stays in use
        self._polled_s = -math.inf

    def refresh(self) -> bool:
        """Take up a changed folder and return True. If it is damaged, raise once and keep the model in hand."""
        with self._turn:
            if (now := revision(self.folder)) == self._revision:
                return False
            self._revision = now
            try:
                self.current, self.problem = self._read(self.current), None
            except (FacerunError, OSError) as error:
                if str(error) != self.problem and self._polled_s > -math.inf:
                    log.warning("Keeping the model that is loaded. %s", error)
                self.problem = str(error)
                raise
            return True

    def poll(self, now_s: float) -> None:
        """Refresh now and then. A folder that is half copied is no reason to stop watching."""
        if abs(now_s - self._polled_s) >= POLL_S:
            self._polled_s = now_s
            with suppress(FacerunError, OSError):
                self.refresh()

    def _read(self, earlier: LoadedModel | None) -> LoadedModel:
        """An enrolment changes only the gallery, so the earlier embedder is kept where it still fits."""
        self.is_stored = self.is_stored or has_model(self.folder)
        model = read_model(self.folder if self.is_stored else shipped(DEFAULT_PIPELINE))
        embedder = earlier.embedder if earlier and earlier.space == model.space else Embedder(model, self._threads)
        return LoadedModel(model.space, embedder, Matcher(model), model.gallery.photo_counts())
