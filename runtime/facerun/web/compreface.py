"""CompreFace's recognition, detection and verification services, over the same people as the page."""

import base64
import io
import math
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from aiohttp import web

from facerun.core.errors import FacerunError
from facerun.core.names import clean_name, name_key
from facerun.core.results import Sample
from facerun.model.examined import Examined
from facerun.people import changes
from facerun.people.enrolment import RefusedError, enroll_photos
from facerun.web.auth import Dialect, RefusalError
from facerun.web.desk import Desk, as_json, is_on
from facerun.web.forms import Form, parsed_json

ROOT = "/api/v1/"
MAX_EMPTY_SUBJECTS = 1000
_NO_KEY, _WRONG_KEY, _BAD_VALUE, _NO_FACE, _SEVERAL_FACES, _NO_PARAMETER, _NO_FILE = 20, 10, 26, 28, 31, 33, 34
_NO_SUBJECT, _SUBJECT_EXISTS, _NO_EXAMPLE = 42, 43, 44


class CompreFace(Dialect):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._empty: dict[str, str] = {}  # Subjects with no example are nobody yet, and last until a restart.

    def check(self, request: web.Request, is_token: Callable[[str], bool]) -> None:
        if not request.headers.get("x-api-key"):
            raise RefusalError(400, "Missing header: x-api-key", code=_NO_KEY)
        if not is_token(request.headers["x-api-key"]):
            raise RefusalError(404, "Recognition service with this API key not found", code=_WRONG_KEY)

    def failure(self, error: FacerunError) -> web.Response:
        is_missing = isinstance(error, changes.NotFoundError)
        code = getattr(error, "more", {}).get("code", _NO_SUBJECT if is_missing else 0)
        message = error.cause if isinstance(error, RefusedError) else str(error)
        return as_json({"message": message, "code": code}, status=getattr(error, "status", 404 if is_missing else 400))

    def routes(self) -> list[web.RouteDef]:
        faces, subjects = f"{ROOT}recognition/faces", f"{ROOT}recognition/subjects"
        return [
            web.post(f"{ROOT}recognition/recognize", partial(self._recognize, with_subjects=True)),
            web.post(f"{ROOT}detection/detect", partial(self._recognize, with_subjects=False)),
            web.post(f"{ROOT}verification/verify", self._verify),
            web.post(faces + "{slash:/?}", self._add),
            web.get(faces + "{slash:/?}", self._examples),
            web.delete(faces + "{slash:/?}", self._delete_examples),
            web.delete(faces + "/{id}", self._delete_example),
            web.get(faces + "/{id}/img", self._image),
            web.post(faces + "/{id}/verify", self._verify_example),
            web.get(subjects + "{slash:/?}", self._subjects),
            web.post(subjects + "{slash:/?}", self._add_subject),
            web.put(subjects + "/{name:.+}", self._rename),
            web.delete(subjects + "{name:(?:/.*)?}", self._delete_subject),
        ]

    async def _recognize(self, request: web.Request, *, with_subjects: bool) -> web.Response:
        count = int(_number(request, "prediction_count", 1, -1, math.inf))
        async with self._desk.uploads.form(request) as form:
            faces = await self._faces(request, _file(request, form, "file"))
        results = [_result(request, face) for face in faces]
        for result, face in zip(results, faces, strict=True) if with_subjects else ():
            ranked = face.scores()[: count if count > 0 else None]
            result["subjects"] = [{"subject": name, "similarity": score} for name, score in ranked]
        return as_json({"result": results} | ({"plugins_versions": {}} if is_on(request, "status") else {}))

    async def _verify(self, request: web.Request) -> web.Response:
        async with self._desk.uploads.form(request) as form:
            files = [_file(request, form, field) for field in ("source_image", "target_image")]
            sources, targets = await self._faces(request, files[0]), await self._faces(request, files[1])
        if len(sources) > 1:
            raise RefusalError(400, "Found more than one face in the source image", code=_SEVERAL_FACES)
        matches = [_result(request, face) | {"similarity": face.score_against(sources[0].sample)} for face in targets]
        return as_json({"result": [{"source_image_face": _result(request, sources[0]), "face_matches": matches}]})

    async def _verify_example(self, request: web.Request) -> web.Response:
        id, name = await self._example(request)
        example = Sample((await self._desk.household()).embeddings[id], 1)
        async with self._desk.uploads.form(request) as form:
            faces = await self._faces(request, _file(request, form, "file"))
        return as_json(
            {
                "result": [
                    _result(request, face) | {"subject": name, "similarity": face.score_against(example)}
                    for face in faces
                ]
            }
        )

    async def _add(self, request: web.Request) -> web.Response:
        desk, name = self._desk, _subject(request.query.get("subject"))
        async with desk.uploads.form(request) as form:
            if len(await self._faces(request, photo := _file(request, form, "file"), limited=False)) > 1:
                raise RefusalError(400, "Found more than one face in the given image", code=_SEVERAL_FACES)
            photo.seek(0)
            done, _ = await desk.change(
                request, partial(enroll_photos, desk.folder, name, [photo], keep_crops=desk.keep_crops)
            )
        self._empty.pop(name_key(name), None)
        return as_json(
            {"image_id": _image_id(done.fates[0].sample or done.fates[0].twin or ""), "subject": done.name}, status=201
        )

    async def _examples(self, request: web.Request) -> web.Response:
        page, size = int(_number(request, "page", 0, 0, 1e9)), int(_number(request, "size", 20, 1, 1e9))
        roster, wanted = (await self._desk.household()).roster, name_key(request.query.get("subject", ""))
        albums = ((name, album) for name, album in roster.albums if name and wanted in ("", name_key(name)))
        faces = [{"image_id": _image_id(id), "subject": name} for name, album in albums for id in album]
        about = {
            "page_number": page,
            "page_size": size,
            "total_pages": -(-len(faces) // size),
            "total_elements": len(faces),
        }
        return as_json({"faces": faces[page * size : (page + 1) * size]} | about)

    async def _delete_examples(self, request: web.Request) -> web.Response:
        name, count = _subject(request.query.get("subject")), 0
        with suppress(changes.NotFoundError):
            count = len(changes.samples_in((await self._desk.household()).roster, name))
            await self._desk.change(request, partial(changes.forget, self._desk.folder, name), removing=())
        return as_json({"deleted": count})

    async def _delete_example(self, request: web.Request) -> web.Response:
        id, name = await self._example(request)
        await self._desk.change(request, partial(changes.forget, self._desk.folder, name, [id]), removing=[id])
        return as_json({"image_id": _image_id(id), "subject": name})

    async def _image(self, request: web.Request) -> web.Response:
        id, _ = await self._example(request)
        return web.Response(body=(await self._desk.household()).crop(id) or b"", content_type="image/jpeg")

    async def _subjects(self, request: web.Request) -> web.Response:
        names = {**self._empty, **{name_key(name): name for name in self._desk.recognizer.people}}
        return as_json({"subjects": sorted(names.values())})

    async def _add_subject(self, request: web.Request) -> web.Response:
        name, roster = await self._subject_in_body(request), (await self._desk.household()).roster
        if roster.called(name) or name_key(name) in self._empty:
            raise RefusalError(400, "Subject already exists", code=_SUBJECT_EXISTS)
        if len(self._empty) >= MAX_EMPTY_SUBJECTS:
            raise RefusalError(400, f"There are {MAX_EMPTY_SUBJECTS} subjects without an example already")
        self._empty[name_key(name)] = changes.fit_name(roster, name)
        return as_json({"subject": name}, status=201)

    async def _rename(self, request: web.Request) -> web.Response:
        old, new = _subject(request.match_info["name"]), await self._subject_in_body(request)
        if self._empty.pop(name_key(old), None):
            self._empty[name_key(new)] = new
        else:
            await self._desk.change(request, partial(changes.rename, self._desk.folder, old, new, merge=True))
        return as_json({"updated": True})

    async def _delete_subject(self, request: web.Request) -> web.Response:
        name = _subject(request.match_info["name"].removeprefix("/"))
        if not self._empty.pop(name_key(name), None) or (await self._desk.household()).roster.called(name):
            await self._desk.change(request, partial(changes.forget, self._desk.folder, name), removing=())
        return as_json({"subject": name})

    async def _faces(self, request: web.Request, photo: io.BytesIO, *, limited: bool = True) -> list[Examined]:
        least, limit = _number(request, "det_prob_threshold", 0, 0, 1), int(_number(request, "limit", 0, 0, math.inf))
        faces = await self._desk.look(photo, cropped=request.query.get("detect_faces", "").lower() == "false")
        if not (faces := [face for face in faces if face.probability >= least]):
            raise RefusalError(400, "No face is found in the given image", code=_NO_FACE)
        return faces[: limit if limited and limit else None]

    async def _example(self, request: web.Request) -> tuple[str, str]:
        roster, wanted = (await self._desk.household()).roster, request.match_info["id"].lower()
        id = wanted.replace("-", "")[:16]
        if id not in roster.samples or _image_id(id) != wanted or not roster.name_of(id):
            raise RefusalError(404, "Embedding not found", code=_NO_EXAMPLE)
        return id, roster.name_of(id)

    async def _subject_in_body(self, request: web.Request) -> str:
        body = await self._desk.uploads.json(request)
        return _subject(body.get("subject") if isinstance(body, dict) else None)


def _subject(given: object) -> str:
    """CompreFace takes no name for everybody, and its SDK sends an empty one as none. So that is refused."""
    if not isinstance(given, str) or not given.strip():
        raise RefusalError(400, "Required parameter is missing: subject", code=_NO_PARAMETER)
    return clean_name(given)


def _number(request: web.Request, key: str, default: float, low: float, high: float) -> float:
    with suppress(ValueError):
        if low <= (value := float(request.query.get(key) or default)) <= high and math.isfinite(value):
            return value
    raise RefusalError(400, f"The value of {key} is out of range", code=_BAD_VALUE)


def _file(request: web.Request, form: Form, field: str) -> io.BytesIO:
    if request.content_type == "application/json":
        (form.file("") or io.BytesIO()).seek(0)
        with suppress(KeyError, TypeError, ValueError):
            return io.BytesIO(base64.b64decode(parsed_json(form)[field]))
    elif file := form.file(field):
        return file
    raise RefusalError(400, f"Required request part '{field}' is not present", code=_NO_FILE)


def _result(request: web.Request, face: Examined) -> dict[str, Any]:
    result: dict[str, Any] = {"box": {"probability": face.probability, **face.corners()}}
    plugins = request.query.get("face_plugins", "").split(",")
    result |= {"landmarks": face.landmarks} if "landmarks" in plugins else {}
    result |= {"embedding": face.sample.embedding[:1].ravel().tolist()} if "calculator" in plugins else {}
    return result


def _image_id(sample: str) -> str:
    return str(uuid.UUID(sample.ljust(32, "0")))
