"""The areas that were drawn on the page. They add to the settings' own, and outlast a restart."""

import json
import logging
from dataclasses import replace

from facerun.app import checks
from facerun.app.settings import Settings
from facerun.core.errors import FacerunError, UsageError
from facerun.core.files import data_folder, write_atomically
from facerun.model.roster import id_of
from facerun.video.areas import Area
from facerun.video.tracker import Tracker

log = logging.getLogger(__name__)
MAX_AREAS = 32


class DrawnAreas:
    def __init__(self, camera: Settings, tracker: Tracker) -> None:
        self.zones, self.fixed, self._tracker = camera.zone, camera.ignore, tracker
        self._path = data_folder() / "areas" / f"{id_of(ascii(camera.name or camera.camera or camera.video))}.json"
        try:
            self._use(self._checked(json.loads(self._path.read_bytes())) if self._path.exists() else ())
        except (ValueError, OSError, FacerunError):
            log.warning("%s is damaged, so the areas that were drawn on the page are watched again.", self._path)
            self._use(())

    def save(self, areas: object) -> None:
        checked = self._checked(areas)
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self._path, json.dumps(checked).encode())
        self._use(checked)

    def _use(self, drawn: tuple[Area, ...]) -> None:
        self.drawn, self._tracker.areas = drawn, replace(self._tracker.areas, ignored=self.fixed + drawn)

    @staticmethod
    def _checked(areas: object) -> tuple[Area, ...]:
        if not isinstance(areas, list) or len(areas) > MAX_AREAS:
            raise UsageError(f"Send a list of at most {MAX_AREAS} areas, each [x, y, width, height].")
        return tuple(checks.area(str(area)) for area in areas)
