"""The web server, on a thread of its own."""

import asyncio
import errno
import logging
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from aiohttp.http import HttpProcessingError

from facerun.core.errors import FacerunError
from facerun.core.results import Face
from facerun.core.token import web_token
from facerun.history.keeper import Keeper
from facerun.outputs.base import Output, Status
from facerun.people.sharing import MAX_BYTES
from facerun.recognizer import Recognizer
from facerun.sources.frames import Frame
from facerun.web import compreface, deepstack
from facerun.web.auth import Guard
from facerun.web.desk import Desk, as_json
from facerun.web.forms import MAX_UPLOAD_BYTES
from facerun.web.live_api import Drawable, LiveApi
from facerun.web.people_api import PeopleApi
from facerun.web.visits_api import VisitsApi

log = logging.getLogger(__name__)
_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {f"/{path.name}": path for path in _STATIC.iterdir()} | {"/": _STATIC / "index.html"}


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FacerunError(f"Port {port} is in use. Stop the program that has it, or give --web another.") from None
        raise FacerunError(
            f"Cannot serve on {host}:{port}. Give --web an address of this machine and a port over 1023."
        ) from None


class WebPage(Output):
    def __init__(
        self,
        address: tuple[str, int],
        device: str,
        proxy: str | None,
        keep_crops: bool,
        recognizer: Recognizer,
        keeper: Keeper,
        areas: Mapping[str, Drawable],
    ) -> None:
        (host, port), token = address, web_token()
        listener, desk = listen(host, port), Desk(recognizer, keeper, keep_crops=keep_crops)
        visits, compre_face, deep_stack = VisitsApi(desk), compreface.CompreFace(desk), deepstack.DeepStack(desk)
        self._desk, self._live = desk, LiveApi(desk, visits, device, areas)
        dialects = {compreface.ROOT: compre_face, deepstack.ROOT: deep_stack}
        guard = Guard(token, proxy, dialects, lambda path: path in _FILES or path == "/healthz")

        async def show_token(request: web.Request) -> web.Response:
            return as_json({"token": token})

        app = web.Application(middlewares=[guard.middleware])
        routes = [*self._live.routes(), *visits.routes(), *PeopleApi(desk).routes(), *compre_face.routes()]
        routes += [*deep_stack.routes(guard.is_token), web.get("/api/token", show_token)]
        for route in (*routes, *(web.get(path, _file) for path in _FILES)):
            limit = MAX_BYTES if route.path in ("/api/import", "/api/sync") else MAX_UPLOAD_BYTES
            app.router.add_routes(
                [web.route(route.method, route.path, route.handler, expect_handler=partial(guard.expect, limit=limit))]
            )
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        # A compressed body could unpack past the limit.
        self._runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.2, auto_decompress=False, keepalive_timeout=75
        )
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.SockSite(self._runner, listener).start())
        self._thread = threading.Thread(target=self._loop.run_forever, name="web", daemon=True)
        self._thread.start()
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        # Only a terminal is shown the token: a log has other readers.
        key = f"#token={quote(token, safe='')}" if os.isatty(2) else ""
        log.info("The page is at http://%s:%d/%s", shown, listener.getsockname()[1], key)
        if not recognizer.model.is_stored:
            log.info("Nobody is enrolled yet. The first person who is added there starts %s.", recognizer.model.folder)

    def show(self, camera: str, frame: Frame, faces: Sequence[Face]) -> None:
        self._live.views[camera].newest = frame, faces

    def update(self, status: Status) -> None:
        self._desk.status = status
        for name, view in self._live.views.items():
            if status.cameras[name].problem:
                view.newest = None

    def close(self) -> None:
        for view in self._live.views.values():
            view.newest = None
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._desk.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _file(request: web.Request) -> web.Response:
    path = _FILES[request.path]
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A browser that tries https:// on this port deserves no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))
