"""The TOML settings file, whose keys are the names of the flags."""

import io
import json
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from facerun.app import checks
from facerun.app.settings import OF_CAMERA, OPTIONS, SOURCES, nearest_option
from facerun.core.errors import UsageError

_MAX_BYTES = 1_000_000
_IN_ENVIRONMENT = {
    "frigate-password": "FACERUN_FRIGATE_PASSWORD",
    "sync-token": "FACERUN_SYNC_TOKEN",
    "password": "FACERUN_MQTT_PASSWORD",
    "token": "FACERUN_WEB_TOKEN",
}


def read_config(path: Path) -> dict[str, Any]:
    """Return checked values by option name. No message repeats a value, as it may hold a password."""
    try:
        table = tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'{path}: {error}. Write each setting and each camera once, with text in quotes: camera = "csi"'
        ) from None
    sections = table.pop("cameras", {})
    if not isinstance(sections, dict) or not all(isinstance(section, dict) for section in sections.values()):
        raise UsageError(f'{path}: give each camera a section, such as [cameras.front], with source = "csi" in it.')
    settings = _checked(table, path, "")
    if len(settings.keys() & SOURCES) > 1 or (sections and "images" in settings):
        raise UsageError(f"{path} names more than one kind of source. Give each camera a section: [cameras.front]")
    return settings | {"cameras": [_camera(name, section, path) for name, section in sections.items()]}


def _camera(name: str, section: dict[str, Any], path: Path) -> dict[str, Any]:
    where = f"[cameras.{name}] "
    if type(source := section.pop("source", None)) not in (str, int):
        raise UsageError(f'{path}: {where}needs a source, such as source = "csi" or an RTSP URL.')
    try:
        name = checks.label(name)
    except UsageError as error:
        raise UsageError(f"{path}: a camera's section: {error}.") from None
    kind = "video" if os.path.isfile(_beside(str(source), path.parent)) else "camera"  # noqa: PTH113
    if kind == "camera" and not checks.CAMERA.fullmatch(str(source)):
        raise UsageError(f"{path}: {where}source: give a number, a /dev path, csi, a URL or a video file that exists.")
    values = _checked(section, path, where)
    for key in values.keys() - OF_CAMERA:
        raise UsageError(f"{path}: {key} is not a camera's own setting. Move it above the first section.")
    return values | {"name": name, kind: str(source) if kind == "camera" else _beside(str(source), path.parent)}


def _checked(table: dict[str, Any], path: Path, where: str) -> dict[str, Any]:
    settings = {}
    for key, value in table.items():
        name = key.replace("_", "-")
        if isinstance(value, dict):
            raise UsageError(f"{path}: [{key}] starts a section, and only cameras have one, as in [cameras.front].")
        if name not in OPTIONS or name == "config":
            raise UsageError(f"{path}: {where}{key!r} is not a setting. {_advice(name)}")
        try:
            settings[name] = _parse(name, value, path.parent)
        except UsageError as error:
            raise UsageError(f"{path}: {where}{key}: {error}.") from None
    return settings


def _beside(video: str, folder: Path) -> str:
    """A service's working folder means nothing to whoever wrote the file."""
    name, location = checks.split_name(video)
    return (
        video if "://" in location else f"{name}=" * bool(name) + str(folder.absolute() / Path(location).expanduser())
    )


def load_environment(path: Path) -> None:
    """Take up the file of secrets beside the settings. It outranks the environment, and so has one meaning."""
    if not path.exists():
        return
    from dotenv.parser import parse_stream

    for key, value, line, is_wrong in parse_stream(io.StringIO(_text(path))):
        if is_wrong or (key and (value is None or "\0" in value or not key.isidentifier())):
            raise UsageError(f"{path}, line {line.line}: write each variable as NAME='value'.")
        if key and value is not None:
            os.environ[key] = value


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{path} is over 1 MB, so it is not a settings file. Check the path.")
    try:
        text = io.StringIO(data.decode(json.detect_encoding(data)), newline=None).read()
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    # Text that is pasted from a web page brings its fence along, and no-break spaces before the value.
    return re.sub(r"(?m)^```\w*$|^[\w \xa0-]*=[ \xa0]*", lambda found: re.sub("\xa0|^`.*", " ", found[0]), text)


def _advice(name: str) -> str:
    for word, variable in _IN_ENVIRONMENT.items():
        if word in name:
            return f"Put it in the environment variable {variable}."
    nearest = nearest_option(name)
    return f"Did you mean {nearest!r}?" if nearest not in (None, "config") else "'facerun --help' lists the names."


def _parse(name: str, value: object, folder: Path) -> object:
    option = OPTIONS[name]
    if not option.check:
        if not isinstance(value, bool):
            raise UsageError("give true or false, without quotes")
        return value

    def one(item: object, check: Callable[[str], Any] = option.check) -> object:
        if type(item) not in ((list, str) if check is checks.area else (str, int, float)):
            raise UsageError(f"give {option.metavar} as text or a number")
        parsed = check(str(item))
        return _beside(parsed, folder) if name == "video" else folder / parsed if isinstance(parsed, Path) else parsed

    if option.several:
        is_one_area = (
            option.check is checks.area and isinstance(value, list) and value and not isinstance(value[0], list | str)
        )
        return [one(item) for item in (value if isinstance(value, list) and not is_one_area else [value])]
    return one(value)
