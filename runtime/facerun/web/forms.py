"""Reading uploads into memory, up to a limit: `request.post()` would put faces on disk."""

import asyncio
import io
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from facerun.web.auth import RefusalError

MAX_UPLOAD_BYTES, MAX_PARTS = 50_000_000, 220
_SMALL_BYTES, _SILENCE_S, _AT_ONCE = 2_000_000, 30, 3


@dataclass(slots=True)
class Form:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[tuple[str, io.BytesIO]] = field(default_factory=list)  # by field; a bare body has the field ""

    def file(self, name: str) -> io.BytesIO | None:
        return next((file for key, file in self.files if key == name), None)


class Uploads:
    """A few large uploads at a time bound the memory. Small ones need not wait for them."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def form(
        self, request: web.Request, limit: int = MAX_UPLOAD_BYTES, *, fields: bool = False
    ) -> AsyncIterator[Form]:
        """With `fields`, a URL-encoded body is a form. curl gives a bare photo that type too."""
        _check_size(request.content_length or 0, limit)
        async with nullcontext() if (request.content_length or limit) < _SMALL_BYTES else self._turns:
            try:
                async with asyncio.timeout(_SILENCE_S) as patience:
                    form = await _read(request, limit, patience)
            except (
                TimeoutError,
                ConnectionError,
                ValueError,
                RuntimeError,
                AssertionError,
                KeyError,
                HttpProcessingError,
            ):
                raise RefusalError(400, "The upload is incomplete or malformed. Send it again.") from None
            if fields and request.content_type == "application/x-www-form-urlencoded" and (body := form.file("")):
                form = Form(
                    dict(parse_qsl(body.getvalue()[:_SMALL_BYTES].decode(errors="replace"), keep_blank_values=True))
                )
            yield form

    async def json(self, request: web.Request) -> Any:
        async with self.form(request, _SMALL_BYTES) as form:
            return parsed_json(form)


def parsed_json(form: Form) -> Any:
    try:
        return json.load(form.file("") or io.BytesIO())
    except (ValueError, RecursionError):
        raise RefusalError(400, "The body is not JSON.") from None


async def _read(request: web.Request, limit: int, patience: asyncio.Timeout) -> Form:
    form, loop = Form(), asyncio.get_running_loop()

    def go_on() -> None:
        _check_size(request.content.total_bytes, limit)
        patience.reschedule(loop.time() + _SILENCE_S)

    if request.content_type != "multipart/form-data":
        body = _named("the upload")
        async for chunk in request.content.iter_any():
            body.write(chunk)
            go_on()
        form.files += [("", body)] if body.tell() else []
    else:
        parts, count = await request.multipart(), 0
        while part := await parts.next():
            if (count := count + 1) > MAX_PARTS or not isinstance(part, BodyPartReader):
                raise RefusalError(400, "Send from 1 to 200 photos, as the body or as files of a form.")
            # Browsers write a quotation mark in a file's name as %22.
            body = _named((part.filename or "").replace("%22", '"'))
            while chunk := await part.read_chunk(1 << 18):
                body.write(chunk)
                go_on()
            if part.filename is None:
                form.fields[part.name or ""] = body.getvalue().decode(errors="surrogateescape")
            else:
                form.files.append((part.name or "file", body))
    for _, file in form.files:
        file.seek(0)
    return form


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise RefusalError(413, f"The upload is over {limit // 10**6} MB. Send fewer or smaller files at a time.")


def _named(name: str) -> io.BytesIO:
    file = io.BytesIO()
    file.name = name.encode(errors="replace").decode()
    return file
