"""The routes for what is happening now: health, who is there, live pictures and ignored areas."""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from aiohttp import web

from facerun.core import board
from facerun.core.errors import FacerunError
from facerun.core.version import __version__
from facerun.video.areas import Area
from facerun.web.auth import RefusalError
from facerun.web.desk import Desk, as_json
from facerun.web.view import LiveView
from facerun.web.visits_api import VisitsApi


class Drawable(Protocol):
    zones: tuple[Area, ...]
    fixed: tuple[Area, ...]  # ignored by the settings
    drawn: tuple[Area, ...]

    def save(self, areas: object) -> None: ...


class LiveApi:
    def __init__(self, desk: Desk, visits: VisitsApi, device: str, areas: Mapping[str, Drawable]) -> None:
        self._desk, self._visits, self._device, self._areas = desk, visits, device, areas
        self.views, self._started_s = {name: LiveView() for name in areas}, time.monotonic()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._healthz),
            web.get("/api/state", self._state),
            web.get("/api/frame.jpg", self._frame),
            web.put("/api/areas", self._save_areas),
        ]

    async def _healthz(self, request: web.Request) -> web.Response:
        status = self._desk.status
        camera, model = not status.camera_problem, not status.model_problem
        health = {"ok": camera and model, "camera": camera, "model": model}
        health |= {"keeping_up": False} if status.camera_caution else {}
        return as_json(health, status=200 if camera and model else 503)

    async def _state(self, request: web.Request) -> web.Response:
        status, people = self._desk.status, self._desk.recognizer.people
        problems = list(status.problems)
        try:
            visits = await self._visits.latest()
        except FacerunError as error:
            visits, problems = [], problems or [str(error)]
        health = {
            "device": self._device,
            "version": __version__,
            "camera": ", ".join(camera.label for camera in status.cameras.values()) or None,
            "camera_problem": status.camera_problem,
            "camera_caution": status.camera_caution,
            "model_problem": status.model_problem,
            "problems": problems,
            "fps": round(status.fps, 1),
            "frames": sum(camera.frames for camera in status.cameras.values()),
            "frames_encoded": sum(view.encoded for view in self.views.values()),
            "uptime_s": round(time.monotonic() - self._started_s),
            **_machine(self._desk.folder),
        }
        return as_json(
            {
                "present": status.who(),
                "people": [{"name": name, "photos": photos} for name, photos in people.items()],
                "last_seen": {name: seen._asdict() for name, seen in status.last_seen.items() if name in people},
                "visits": visits,
                "cameras": [self._camera(name) for name in status.cameras],
                "health": health,
            }
        )

    def _camera(self, name: str) -> dict[str, Any]:
        status = self._desk.status
        camera, areas = status.cameras[name], self._areas.get(name)
        return {
            "name": name,
            "source": camera.label,
            "problem": camera.problem,
            "caution": camera.caution,
            "fps": round(camera.fps, 1),
            "dropped": camera.dropped,
            "present": status.who(name),
            "areas": areas and {"zones": areas.zones, "fixed": areas.fixed, "drawn": areas.drawn},
        }

    async def _frame(self, request: web.Request) -> web.Response:
        seen, view = request.query.get("after", ""), self.views[self._camera_in(request)]
        if not (snapshot := await view.after(int(seen) if seen.isdecimal() and len(seen) < 20 else None)):
            raise RefusalError(503, "The camera has no new frame.")
        return web.Response(body=snapshot.jpeg, content_type="image/jpeg", headers={"X-Frame": snapshot.description})

    async def _save_areas(self, request: web.Request) -> web.Response:
        areas, drawn = self._areas[self._camera_in(request)], await self._desk.uploads.json(request)
        await self._desk.read(lambda: areas.save(drawn))
        return as_json(areas.drawn)

    def _camera_in(self, request: web.Request) -> str:
        if (name := request.query.get("camera") or next(iter(self.views), "")) not in self.views:
            raise RefusalError(404, "There is no such camera.")
        return name


def _machine(folder: Path) -> dict[str, float | None]:
    """Return what tells of trouble on a small board; None where the system does not say."""
    try:
        free_gb = round(shutil.disk_usage(folder).free / 1e9, 1)
    except OSError:
        free_gb = None
    return {"memory_mb": board.memory_mb(), "temperature_c": board.temperature_c(), "disk_free_gb": free_gb}
