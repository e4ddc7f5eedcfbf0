"""DeepStack's face API, which CodeProject.AI shares, over the same people as the page."""

import io
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from aiohttp import web

from facerun.core.errors import FacerunError
from facerun.core.names import clean_name
from facerun.people import changes
from facerun.people.enrolment import RefusedError, enroll_photos
from facerun.web.auth import Dialect, RefusalError
from facerun.web.desk import Desk, as_json
from facerun.web.forms import Form, Uploads

ROOT = "/v1/"
Action = Callable[[web.Request, Form], Awaitable[dict[str, Any]]]


class DeepStack(Dialect):
    def __init__(self, desk: Desk) -> None:
        # The key is in the body, so anyone may upload here. They take no turn from those who have shown it.
        self._desk, self._uploads = desk, Uploads()

    def check(self, request: web.Request, is_token: Callable[[str], bool]) -> None:
        """The key is checked once the form has been read."""
        if request.match_info.http_exception:
            raise RefusalError(404, "Only /v1/vision/face is served here")

    def failure(self, error: FacerunError) -> web.Response:
        message = error.cause if isinstance(error, RefusedError) else str(error)
        return as_json({"success": False, "error": message}, status=getattr(error, "status", 400))

    def routes(self, is_token: Callable[[str], bool]) -> list[web.RouteDef]:
        async def handle(action: Action, request: web.Request) -> web.Response:
            async with self._uploads.form(request, fields=True) as form:
                if not is_token(form.fields.get("api_key", "")):
                    raise RefusalError(401, "Incorrect api key")
                return as_json({"success": True, **await action(request, form)})

        actions: dict[str, Action] = {
            "": self._detect,
            "/recognize": self._recognize,
            "/register": self._register,
            "/list": self._list,
            "/delete": self._delete,
            "/match": self._match,
        }
        return [web.post(f"{ROOT}vision/face{path}{{slash:/?}}", partial(handle, one)) for path, one in actions.items()]

    async def _detect(self, request: web.Request, form: Form) -> dict[str, Any]:
        least, faces = _min_confidence(form), await self._desk.look(_image(form))
        found = [{"confidence": face.probability, **face.corners()} for face in faces if face.probability >= least]
        return {"predictions": found}

    async def _recognize(self, request: web.Request, form: Form) -> dict[str, Any]:
        least, predictions = _min_confidence(form), []
        for one in await self._desk.look(_image(form)):
            # A lower limit than ours names no more people.
            name, score = one.scores()[0] if one.face.name else ("unknown", 0)
            name, score = (name, score) if score >= least else ("unknown", 0)
            predictions.append({"userid": name, "confidence": score, **one.corners()})
        return {"predictions": predictions}

    async def _register(self, request: web.Request, form: Form) -> dict[str, Any]:
        """DeepStack replaces the person. Double Take sends one photo a call, so these are added."""
        desk, name, photos = self._desk, _name(form), [file for _, file in form.files]
        if not photos:
            raise RefusalError(400, "No image specified")
        was_known = (await desk.household()).roster.called(name)
        await desk.change(request, partial(enroll_photos, desk.folder, name, photos, keep_crops=desk.keep_crops))
        return {"message": "face updated" if was_known else "face added"}

    async def _list(self, request: web.Request, form: Form) -> dict[str, Any]:
        return {"faces": list(self._desk.recognizer.people)}

    async def _delete(self, request: web.Request, form: Form) -> dict[str, Any]:
        if (await self._desk.household()).roster.called(name := _name(form)):
            await self._desk.change(request, partial(changes.forget, self._desk.folder, name), removing=())
        return {}

    async def _match(self, request: web.Request, form: Form) -> dict[str, Any]:
        if len(form.files) != 2:
            raise RefusalError(400, "Send two images")
        one, other = [await self._desk.look(file) for _, file in form.files]
        if not (one and other):
            raise RefusalError(400, "No face found in one of the images")
        return {"similarity": other[0].score_against(one[0].sample)}


def _image(form: Form) -> io.BytesIO:
    if not (image := form.file("image")):
        raise RefusalError(400, "No image specified")
    return image


def _name(form: Form) -> str:
    if not form.fields.get("userid", "").strip():
        raise RefusalError(400, "userid not specified")
    return clean_name(form.fields["userid"])


def _min_confidence(form: Form) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(form.fields.get("min_confidence") or 0)) <= 1:
            return value
    raise RefusalError(400, "min_confidence must be from 0 to 1")
