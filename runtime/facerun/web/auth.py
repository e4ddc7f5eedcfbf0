"""Who may use the page, and how much they may send."""

import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from aiohttp import web

from facerun.core.errors import FacerunError

MAX_UPLOAD_BYTES = 50_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Faces must not end up in a browser's disk cache.
    "Server": "facerun",
}


class RefusalError(FacerunError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Guard:
    def __init__(self, token: str) -> None:
        self._token = token

    @web.middleware
    async def middleware(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        try:
            self._check(request)
            response = await handler(request)
        except web.HTTPError as error:
            response = web.json_response({"error": f"{error.reason}."}, status=error.status)
        except FacerunError as error:
            response = web.json_response({"error": str(error)}, status=getattr(error, "status", 400))
        response.headers.update(_HEADERS)
        return response

    async def expect(self, request: web.Request) -> None:
        """Invite the body of a client that asks first only if it will be taken."""
        try:
            self._check(request)
        except RefusalError:
            return
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0  # aiohttp would take the response as begun.

    def _check(self, request: web.Request) -> None:
        headers, host = request.headers, request.headers.get("Host", "")
        try:
            origin = urlsplit(headers.get("Origin", f"//{host}")).netloc
        except ValueError:
            raise RefusalError(400, "The Host or Origin header is malformed.") from None
        is_api = request.path.startswith("/api/")
        if origin != host or (is_api and headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")):
            raise RefusalError(403, "Requests from other web sites are refused.")
        offered = headers.get("Authorization", "").encode(errors="replace")
        if is_api and not secrets.compare_digest(offered, f"Bearer {self._token}".encode()):
            raise RefusalError(
                401, "Send the token as the header 'Authorization: Bearer TOKEN'; 'facerun token' prints it."
            )
        if request.body_exists and request.content_length is None:
            raise RefusalError(411, "Send a Content-Length header.")
        if (request.content_length or 0) > MAX_UPLOAD_BYTES:
            raise RefusalError(413, "The upload is over 50 MB. Send fewer or smaller photos at a time.")
