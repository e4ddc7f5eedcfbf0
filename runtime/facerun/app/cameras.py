"""From what was typed and what the settings file holds to the settings of the service and of each camera."""

from dataclasses import replace
from typing import Any

from facerun.app import checks
from facerun.app.settings import OF_CAMERA, SOURCES, Settings
from facerun.core.errors import UsageError
from facerun.core.names import name_key

MAX_CAMERAS = 64


def resolved(in_file: dict[str, Any], typed: dict[str, Any]) -> Settings:
    """A camera's setting is as typed, else as in its section, else as at the top of the file."""
    if "images" in typed and typed.keys() & {"camera", "video"}:
        raise UsageError("--images is not allowed with --camera or --video.")
    sections = in_file.get("cameras", [])
    given = typed if typed.keys() & SOURCES else in_file
    cameras = [_camera(kind, text, sections) for kind in ("camera", "video") for text in given.get(kind, ())]
    cameras += sections if given is in_file else []
    if given.get("camera") and given.get("video") and not all(camera["name"] for camera in cameras):
        raise UsageError("--video is not allowed with --camera unless each has a name, as in --camera front=0.")
    if len(cameras) > MAX_CAMERAS:
        raise UsageError(f"{len(cameras)} cameras are over the limit of {MAX_CAMERAS} for one process.")
    taken = set()
    for number, camera in enumerate(cameras, 1):
        camera["name"] = camera["name"] or (f"camera-{number}" if len(cameras) > 1 else None)
        if (key := name_key(camera["name"] or "")) in taken:
            raise UsageError(f"Two cameras are called {camera['name']!r}. Give each a name of its own.")
        taken.add(key)
    common = {key: value for key, value in (in_file | typed).items() if key not in (*SOURCES, "cameras")}
    common["images"] = given.get("images", ())
    own = {key: value for key, value in typed.items() if key in OF_CAMERA}
    each = tuple(_settings(common | camera | own) for camera in cameras)
    return replace(each[0], cameras=each) if each else _settings(common)


def _camera(kind: str, text: str, sections: list[dict[str, Any]]) -> dict[str, Any]:
    name, source = checks.split_name(text)
    section = next((one for one in sections if name_key(one["name"]) == name_key(name or source)), {})
    if kind == "camera" and not name and not checks.CAMERA.fullmatch(source):
        if not section:
            raise UsageError(
                "--camera: give a number, a /dev path, csi, a URL or the name of a camera in the settings file; "
                "--video reads a file."
            )
        return dict(section)
    return {key: value for key, value in section.items() if key in OF_CAMERA and name} | {"name": name, kind: source}


def _settings(values: dict[str, Any]) -> Settings:
    frozen: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
    return Settings(**{key.replace("-", "_"): value for key, value in frozen.items()})
