"""Who may use the page and the APIs, and how each API says no."""

import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web

from facerun.core.errors import FacerunError

_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Faces must not end up in a browser's disk cache.
    "Referrer-Policy": "no-referrer",
    "Server": "facerun",
}
_POLICY = "default-src 'self'; img-src 'self' blob:; frame-ancestors '{}'; base-uri 'none'"


class RefusalError(FacerunError):
    def __init__(self, status: int, message: str, **more: Any) -> None:
        super().__init__(message)
        self.status, self.more = status, more


class Dialect:
    """One product's way to carry the token and to word a failure. This is facerun's own."""

    def check(self, request: web.Request, is_token: Callable[[str], bool]) -> None:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not is_token(offered):
            raise RefusalError(
                401, "Send the token as the header 'Authorization: Bearer TOKEN'; 'facerun token' prints it."
            )

    def failure(self, error: FacerunError) -> web.Response:
        return web.json_response(
            {"error": str(error), **getattr(error, "more", {})}, status=getattr(error, "status", 400)
        )


class Guard:
    def __init__(
        self, token: str, proxy: str | None, dialects: Mapping[str, Dialect], public: Callable[[str], bool]
    ) -> None:
        """`dialects` go by the start of a path. Whatever comes from the address `proxy` has logged in there."""
        self._token, self._proxy, self._dialects, self._is_public = token, proxy, dialects, public

    def is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.strip().encode(errors="replace"), self._token.encode())

    @web.middleware
    async def middleware(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        dialect = self._dialect(request)
        try:
            self._check(request)
            response = await handler(request)
        except web.HTTPError as error:
            response = dialect.failure(RefusalError(error.status, f"{error.reason}."))
        except FacerunError as error:
            response = dialect.failure(error)
        except OSError as error:
            response = dialect.failure(RefusalError(500, f"The device cannot do that: {error.strerror}."))
        response.headers.update(_HEADERS)
        # Home Assistant shows an add-on's page in a frame.
        response.headers["Content-Security-Policy"] = _POLICY.format("self" if self._is_proxied(request) else "none")
        return response

    async def expect(self, request: web.Request, limit: int) -> None:
        """Invite the body of a client that asks first only if it will be taken."""
        try:
            self._check(request)
        except RefusalError:
            return
        if (request.content_length or 0) <= limit:
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0  # aiohttp would take the response as begun.

    def _dialect(self, request: web.Request) -> Dialect:
        return next((one for start, one in self._dialects.items() if request.path.startswith(start)), Dialect())

    def _is_proxied(self, request: web.Request) -> bool:
        """This is the socket's own peer, which no header can change."""
        return bool(self._proxy) and (request.remote or "").removeprefix("::ffff:") == self._proxy

    def _check(self, request: web.Request) -> None:
        headers, is_proxied, is_public = request.headers, self._is_proxied(request), self._is_public(request.path)
        hosts = {headers.get("Host", ""), *(headers.getall("X-Forwarded-Host", ()) if is_proxied else ())}
        try:
            is_foreign = "Origin" in headers and urlsplit(headers["Origin"]).netloc not in hosts
        except ValueError:
            raise RefusalError(400, "The Origin header is malformed.") from None
        site = headers.get("Sec-Fetch-Site")
        # A proxy in front of Home Assistant may change the host, and then the browser's own word decides.
        if (is_foreign and not (is_proxied and site == "same-origin")) or (
            not is_public and site in ("cross-site", "same-site")
        ):
            raise RefusalError(403, "Requests from other web sites are refused.")
        if not (is_public or is_proxied):
            self._dialect(request).check(request, self.is_token)
