"""The JSON API. Names travel in bodies and queries, never in paths."""

import asyncio
import io
import json
import shutil
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from facerun.core import board
from facerun.core.names import clean_name
from facerun.core.version import __version__
from facerun.outputs.base import Status
from facerun.people import changes as household
from facerun.people.enrolment import enroll_crops
from facerun.recognizer import Recognizer
from facerun.sources.photos import UnreadablePhotoError
from facerun.web.auth import RefusalError
from facerun.web.view import LiveView, jpeg
from facerun.web.visits import Visit, Visits

Result = TypeVar("Result")
_UPLOAD_TIMEOUT_S = 120
_MAX_PHOTOS = 200
_json = partial(web.json_response, dumps=partial(json.dumps, ensure_ascii=False))


class Api:
    def __init__(self, device: str, recognizer: Recognizer, camera: str) -> None:
        self.view, self.visits = LiveView(), Visits()
        self.status = Status(recognizer.people, {}, None, None, 0, 0.0)
        # One job and one upload at a time bound the memory, and leave recognition a core.
        self.worker, self._uploading = ThreadPoolExecutor(1, "web-job"), asyncio.Lock()
        self._folder = recognizer.model.folder
        self._recognizer, self._started_s = recognizer, time.monotonic()
        self._about = {"device": device, "version": __version__, "camera": camera}

    def routes(self, **options: Any) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._healthz),
            web.get("/api/state", self._state),
            web.get("/api/frame.jpg", self._frame),
            web.get("/api/people", self._people),
            web.post("/api/people", self._enroll_upload, **options),
            web.delete("/api/people", self._forget),
            web.get("/api/visits/{id}/thumbnail.jpg", self._thumbnail),
            web.post("/api/visits/{id}/enroll", self._enroll_visit),
            web.post("/api/visits/{id}/stranger", self._mark_stranger),
            web.post("/api/identify", self._identify, **options),
        ]

    async def _healthz(self, request: web.Request) -> web.Response:
        camera, model = not self.status.camera_problem, not self.status.model_problem
        health = {"ok": camera and model, "camera": camera, "model": model}
        health |= {"keeping_up": False} if self.status.camera_caution else {}
        return _json(health, status=200 if camera and model else 503)

    async def _state(self, request: web.Request) -> web.Response:
        status = self.status
        health = self._about | {
            "camera_problem": status.camera_problem,
            "camera_caution": status.camera_caution,
            "model_problem": status.model_problem,
            "fps": round(status.fps, 1),
            "frames": status.frames,
            "frames_encoded": self.view.encoded,
            "uptime_s": round(time.monotonic() - self._started_s),
            **_machine(self._folder),
        }
        visits = [visit.to_json() for visit in self.visits.newest_first()]
        return _json({"present": status.who(), "people": _listed(status), "visits": visits, "health": health})

    async def _people(self, request: web.Request) -> web.Response:
        return _json(_listed(self.status))

    async def _frame(self, request: web.Request) -> web.Response:
        seen = request.query.get("after", "")
        if not (snapshot := await self.view.after(int(seen) if seen.isdecimal() and len(seen) < 20 else None)):
            raise RefusalError(503, "The camera has no new frame.")
        return web.Response(body=snapshot.jpeg, content_type="image/jpeg", headers={"X-Frame": snapshot.description})

    async def _thumbnail(self, request: web.Request) -> web.Response:
        if (picture := self._visit(request).thumbnail) is None:
            raise RefusalError(404, "That visit has no picture.")
        return web.Response(body=jpeg(picture), content_type="image/jpeg")

    async def _enroll_visit(self, request: web.Request) -> web.Response:
        return await self._correct(self._visit(request), _name(request))

    async def _mark_stranger(self, request: web.Request) -> web.Response:
        return await self._correct(self._visit(request), None)

    async def _correct(self, visit: Visit, name: str | None) -> web.Response:
        if visit.corrected:  # The same views under two names would blur both people.
            raise RefusalError(409, "This visit has been used already.")
        if not visit.samples:
            raise RefusalError(409, "This visit has no clear view of the face. Use another visit, or a photo.")
        visit.corrected = True
        try:
            added = await self._job(
                lambda: (
                    enroll_crops(
                        self._folder, name, list(map(jpeg, visit.samples)), source="camera", taken_for=visit.name or ""
                    ).added
                )
            )
        except BaseException:
            visit.corrected = False
            raise
        visit.name = name
        return _json({"name": name, "added": added})

    async def _enroll_upload(self, request: web.Request) -> web.Response:
        from facerun.people.enrolment import enroll_photos  # Most runs never need it.

        name = _name(request)
        async with self._photos(request) as photos:
            done = await self._job(lambda: enroll_photos(self._folder, name, photos, cropped=_cropped(request)))
        skipped = [{"source": source, "reason": reason} for source, reason in done.skipped]
        return _json({"name": done.name, "added": done.added, "skipped": skipped, "warnings": done.warnings})

    async def _forget(self, request: web.Request) -> web.Response:
        name = _name(request)
        await self._job(lambda: household.forget(self._folder, name))
        self.visits.forget([name])
        return _json({"forgotten": name})

    async def _identify(self, request: web.Request) -> web.Response:
        async with self._photos(request) as photos:
            if len(photos) > 1:
                raise RefusalError(400, "Send one photo at a time.")
            try:
                faces = await self._job(lambda: self._recognizer.identify_photo(photos[0], cropped=_cropped(request)))
            except UnreadablePhotoError as error:
                raise RefusalError(400, f"Cannot read the photo: {error}.") from None
        return _json({"faces": [face.to_json() for face in faces]})

    def _visit(self, request: web.Request) -> Visit:
        for visit in self.visits.newest_first():
            if visit.id == request.match_info["id"]:
                return visit
        raise RefusalError(404, "That visit is no longer remembered.")

    async def _job(self, job: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self.worker, job)

    @asynccontextmanager
    async def _photos(self, request: web.Request) -> AsyncIterator[list[io.BytesIO]]:
        """Read the files of a form, or the body itself, into memory: `request.post()` would put faces on disk."""
        async with self._uploading:
            try:
                async with asyncio.timeout(_UPLOAD_TIMEOUT_S):
                    photos = await _read_photos(request)
            except (TimeoutError, ConnectionError, ValueError, RuntimeError, HttpProcessingError):
                raise RefusalError(400, "The upload is incomplete or malformed. Send it again.") from None
            if not 1 <= len(photos) <= _MAX_PHOTOS:
                raise RefusalError(400, f"Send from 1 to {_MAX_PHOTOS} photos, as the body or as files of a form.")
            yield photos


async def _read_photos(request: web.Request) -> list[io.BytesIO]:
    if request.content_type != "multipart/form-data":
        return [_named(await request.read(), "the upload")] if request.body_exists else []
    photos: list[io.BytesIO] = []
    parts = await request.multipart()
    while len(photos) <= _MAX_PHOTOS and (part := await parts.next()):
        if isinstance(part, BodyPartReader) and part.filename:
            photos.append(_named(bytes(await part.read()), part.filename))
    return photos


def _named(data: bytes, name: str) -> io.BytesIO:
    file = io.BytesIO(data)
    file.name = name.encode(errors="replace").decode()
    return file


def _name(request: web.Request) -> str:
    if "name" not in request.query:
        raise RefusalError(400, "Give the person's name as ?name=, URL-encoded.")
    return clean_name(request.query["name"])


def _cropped(request: web.Request) -> bool:
    return request.query.get("cropped") in ("1", "true")


def _listed(status: Status) -> list[dict[str, object]]:
    return [{"name": name, "photos": photos} for name, photos in status.people.items()]


def _machine(folder: Path) -> dict[str, float | None]:
    """Return what tells of trouble on a small board; None where the system does not say."""
    try:
        free_gb = round(shutil.disk_usage(folder).free / 1e9, 1)
    except OSError:
        free_gb = None
    return {"memory_mb": board.memory_mb(), "temperature_c": board.temperature_c(), "disk_free_gb": free_gb}
