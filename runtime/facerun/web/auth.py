"""Who may use the page, and how much they may send."""

import ipaddress
import os
import re
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from aiohttp import web

from facerun.core.errors import FacerunError, UsageError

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


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, host: str) -> None:
        self._token = os.environ.get("FACERUN_WEB_TOKEN", "").strip()
        if (self._token or not _is_loopback(host)) and not re.fullmatch(r"[!-~]{12,}", self._token):
            raise UsageError(
                f"The page on {host} needs a token of 12 or more ASCII characters in FACERUN_WEB_TOKEN. "
                "Make one with 'openssl rand -hex 12'."
            )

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
            hostname, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("Origin", f"//{host}")).netloc
        except ValueError:
            raise RefusalError(400, "The Host or Origin header is malformed.") from None
        # Another site can point its own name at this address, but cannot know the token.
        if not self._token and not _is_loopback(hostname):
            raise RefusalError(403, "Open the page as localhost, or set FACERUN_WEB_TOKEN to use another name.")
        is_api = request.path.startswith("/api/")
        if origin != host or (is_api and headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")):
            raise RefusalError(403, "Requests from other web sites are refused.")
        offered = headers.get("Authorization", "").encode(errors="replace")
        if is_api and self._token and not secrets.compare_digest(offered, f"Bearer {self._token}".encode()):
            raise RefusalError(401, "Send the token as the header 'Authorization: Bearer TOKEN'.")
        if request.body_exists and request.content_length is None:
            raise RefusalError(411, "Send a Content-Length header.")
        if (request.content_length or 0) > MAX_UPLOAD_BYTES:
            raise RefusalError(413, "The upload is over 50 MB. Send fewer or smaller photos at a time.")
