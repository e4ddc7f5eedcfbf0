"""The web server, on a thread of its own."""

import asyncio
import errno
import logging
import os
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web
from aiohttp.http import HttpProcessingError

from facerun.core.errors import FacerunError
from facerun.core.results import Event, Face
from facerun.outputs.base import Output, Status
from facerun.recognizer import Recognizer
from facerun.sources.frames import Frame, Source
from facerun.video.watcher import Watcher
from facerun.web.api import Api
from facerun.web.auth import MAX_UPLOAD_BYTES, Guard
from facerun.web.token import web_token

log = logging.getLogger(__name__)
_STATIC = Path(__file__).with_name("static")
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}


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
        self, address: tuple[str, int], device: str, recognizer: Recognizer, watcher: Watcher, source: Source
    ) -> None:
        host, port = address
        token = web_token()
        guard, listener = Guard(token), listen(host, port)
        self._api = Api(device, recognizer, source.label)
        self._recognizer, self._watcher, self._live = recognizer, watcher, source.live
        app = web.Application(middlewares=[guard.middleware], client_max_size=MAX_UPLOAD_BYTES + 1)
        app.add_routes([*self._api.routes(expect_handler=guard.expect), *(web.get(path, _file) for path in _FILES)])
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
        self._started_s = time.monotonic()
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        # Only a terminal is shown the token: a log has other readers.
        key = f"#token={quote(token, safe='')}" if os.isatty(2) else ""
        log.info("The page is at http://%s:%d/%s", shown, listener.getsockname()[1], key)

    def show(self, frame: Frame, faces: Sequence[Face]) -> None:
        self._api.view.newest = frame, faces
        if not self._live:  # Read at full speed, a file would be over before anyone saw it.
            time.sleep(min(1, max(0, self._started_s + frame.time_s - time.monotonic())))

    def announce(self, event: Event, record: Mapping[str, Any]) -> None:
        self._api.visits.record(event, record)

    def update(self, status: Status) -> None:
        api = self._api
        if forgotten := api.status.people.keys() - status.people.keys():
            api.visits.forget(forgotten)
        api.visits.refresh(self._watcher.standing())
        if status.camera_problem:
            api.view.newest = None
        api.status = status

    def close(self) -> None:
        self._api.view.newest = None
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._api.worker.shutdown()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _file(request: web.Request) -> web.Response:
    name, kind = _FILES[request.path]
    return web.Response(body=(_STATIC / name).read_bytes(), content_type=kind, charset="utf-8")


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A browser that tries https:// on this port deserves no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))
