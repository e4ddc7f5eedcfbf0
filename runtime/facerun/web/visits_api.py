"""The routes for the history, and for saying who a visit was."""

import asyncio
import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from aiohttp import web

from facerun.core.errors import FacerunError
from facerun.history import sheets
from facerun.history.faces import returning_strangers
from facerun.history.store import Visit
from facerun.history.times import parse_time
from facerun.people.changes import samples
from facerun.people.enrolment import RefusedError, enroll_crops
from facerun.web.auth import RefusalError
from facerun.web.desk import Desk, as_json, is_on, name_in

LATEST, MAX_PAGE = 50, 500
MORE_VISITS = 4  # of a returning stranger's that each give a sample too


class VisitsApi:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._grouper = desk, ThreadPoolExecutor(1, "web-group")
        self._groups: dict[str, list[str]] = {}  # by visit
        self._grouping: asyncio.Future[None] | None = None
        self._is_stale = True
        desk.keeper.on_change = lambda: setattr(self, "_is_stale", True)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/visits", self._list),
            web.get("/api/visits.csv", self._sheet),
            web.get("/api/returning", self._returning),
            web.get("/api/visits/{id}/thumbnail.jpg", self._thumbnail),
            web.post("/api/visits/{id}/enroll", self._enroll),
            web.post("/api/visits/{id}/stranger", self._mark_stranger),
        ]

    async def latest(self) -> list[dict[str, Any]]:
        return await self._described(await self._desk.read(lambda: self._desk.keeper.history.find(limit=LATEST)))

    async def _list(self, request: web.Request) -> web.Response:
        limit = request.query.get("limit", str(LATEST))
        if not re.fullmatch(r"[1-9]\d{0,2}", limit, re.ASCII) or int(limit) > MAX_PAGE:
            raise RefusalError(400, f"Give a limit from 1 to {MAX_PAGE}.")
        visits = await self._found(request, int(limit) + 1)
        shown, rest = visits[: int(limit)], visits[int(limit) :]
        # The next page starts with the first one left out, which keeps visits of one instant together.
        return as_json({"visits": await self._described(shown), "more": rest[0].id if rest else None})

    async def _sheet(self, request: web.Request) -> web.Response:
        visits, by_day = (await self._found(request, -1))[::-1], is_on(request, "by_day")

        def text() -> str:
            rows = sheets.by_day(visits) if by_day else map(Visit.to_json, visits)
            return sheets.to_csv(rows, sheets.DAY_COLUMNS if by_day else sheets.VISIT_COLUMNS)

        return web.Response(text=await asyncio.to_thread(text), content_type="text/csv")

    async def _found(self, request: web.Request, limit: int) -> list[Visit]:
        query, history = request.query, self._desk.keeper.history
        since = parse_time(query["since"]) if "since" in query else -math.inf
        until = parse_time(query["until"], is_end=True) if "until" in query else math.inf
        if "from" in query:
            until = math.nextafter((await self._visit(query["from"])).arrived, math.inf)
        ids = self._groups.get(query["with"], [query["with"]])[:MAX_PAGE] if "with" in query else None
        return await self._desk.read(
            lambda: history.find(since, until, query.get("name"), query.get("camera"), ids=ids, limit=limit)
        )

    async def _returning(self, request: web.Request) -> web.Response:
        await self._regroup(10)
        ids = list(dict.fromkeys(group[0] for group in self._groups.values()))[:LATEST]
        visits = await self._described(await self._desk.read(lambda: self._desk.keeper.history.find(ids=ids)))
        return as_json(sorted((visit for visit in visits if visit["times"] > 1), key=lambda visit: -visit["times"]))

    async def _thumbnail(self, request: web.Request) -> web.Response:
        visit = await self._visit(request.match_info["id"])
        if not (views := await self._desk.read(lambda: self._desk.keeper.history.views(visit.number))):
            raise RefusalError(404, "That visit has no picture.")
        return web.Response(body=views[0], content_type="image/jpeg")

    async def _enroll(self, request: web.Request) -> web.Response:
        return await self._correct(request, name_in(request))

    async def _mark_stranger(self, request: web.Request) -> web.Response:
        return await self._correct(request, None)

    async def _correct(self, request: web.Request, name: str | None) -> web.Response:
        desk, history, visit = self._desk, self._desk.keeper.history, await self._visit(request.match_info["id"])
        if not visit.enrollable:
            raise RefusalError(409, "This visit has no clear view of the face. Use another visit, or a photo.")
        await self._regroup(10)
        is_alone = visit.name or is_on(request, "alone")
        ids = [] if is_alone else [id for id in self._groups.get(visit.id, ()) if id != visit.id]

        def work() -> dict[str, Any]:
            others = [other for other in history.find(ids=ids) if other.name is None] if ids else []
            crops = {visit.id: history.views(visit.number)}
            crops |= {other.id: history.views(other.number)[:1] for other in others[:MORE_VISITS]}
            options: dict[str, Any] = {"force": is_on(request, "force"), "keep_crops": desk.keep_crops}
            given = [(id, crop) for id, views in crops.items() for crop in views]
            done = enroll_crops(
                desk.folder,
                name,
                [crop for _, crop in given],
                source=visit.camera,
                taken_for=visit.name or "",
                **options,
            )
            added = [(id, fate.sample) for (id, _), fate in zip(given, done.fates, strict=True) if fate.sample]
            added = added or [(visit.id, samples(desk.folder, done.name)[-1].id)]
            # A visit follows its own samples first, so that each can be corrected by itself.
            everyones = [sample for _, sample in added]
            own = {one.id: [sample for id, sample in added if id == one.id] for one in (visit, *others)}
            history.tell({id: list(dict.fromkeys(some + everyones)) for id, some in own.items()})
            return {"name": done.name, "added": done.added} | ({"visits": 1 + len(others)} if others else {})

        try:
            result, headers = await desk.change(request, work)
        except RefusedError as refusal:
            raise RefusalError(400, refusal.cause, forcible=refusal.forcible) from None
        self._is_stale = True
        return as_json(result, headers=headers)

    async def _visit(self, id: str) -> Visit:
        for visit in await self._desk.read(
            lambda: self._desk.keeper.history.find(ids=[id.encode(errors="replace").decode()])
        ):
            return visit
        raise RefusalError(404, "That visit is no longer remembered.")

    async def _described(self, visits: Sequence[Visit]) -> list[dict[str, Any]]:
        if any(visit.name is None for visit in visits):
            await self._regroup(0.03)
        return [
            {"id": visit.id, "track": visit.track, **visit.to_json()}
            | {"corrected": bool(visit.corrected), "enrollable": bool(visit.enrollable)}
            | {"times": 1 if visit.name else len(self._groups.get(visit.id, (visit.id,)))}
            for visit in visits
        ]

    async def _regroup(self, patience_s: float) -> None:
        """Strangers are grouped only while somebody looks. A long job leaves this answer with the earlier groups."""

        def work() -> None:
            with suppress(FacerunError):
                self._groups = {id: group for group in returning_strangers(self._desk.keeper.history) for id in group}

        if self._is_stale and (not self._grouping or self._grouping.done()):
            self._is_stale, self._grouping = False, asyncio.wrap_future(self._grouper.submit(work))
        elif not self._grouping or patience_s < 1:
            return
        await asyncio.wait([self._grouping], timeout=patience_s)
