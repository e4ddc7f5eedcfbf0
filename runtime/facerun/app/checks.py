"""From text, as it is typed or stands in the settings file, to a checked value. No message repeats the text."""

import os
import platform
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from facerun.core.errors import UsageError

CAMERA = re.compile(r"\d{1,4}|(?i:csi)(:\d)?|/.+|\w+://.+")


def number(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        raise UsageError(f"give a {'whole ' if kind is int else ''}number from {least} to {most}")

    return parse


def path(text: str) -> Path:
    if "://" in text or not text:
        raise UsageError("give the path of a file or folder; --camera and --video take URLs")
    return Path(text).expanduser()


def camera(text: str) -> str:
    if not CAMERA.fullmatch(text):
        raise UsageError("give a number, a /dev path, csi or a URL; --video reads a file")
    return text


def rotation(text: str) -> int:
    if text not in ("0", "90", "180", "270", "-90"):
        raise UsageError("give 0, 90, 180 or 270")
    return int(text) % 360


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+) ?[xX×] ?(\d+)", text)
    if not match or not all(64 <= int(side) <= 8192 for side in match.groups()):
        raise UsageError("give a width and a height from 64 to 8192, such as 640x480")
    return int(match[1]), int(match[2])


def aspect(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(?: ?[:/xX×] ?([1-9]\d*))?", text.strip())
    if not match or not 0.2 <= (ratio := float(match[1]) / int(match[2] or 1)) <= 5:
        raise UsageError("give the width and height of the view, such as 16:9 or 4:3")
    return ratio


def area(text: str) -> tuple[float, float, float, float]:
    words = re.split(r"[\s,;]+", re.sub(r"\s+%", "%", text).strip("[]() \xa0"))
    try:
        x, y, width, height = (float(word[:-1]) / 100 if word.endswith("%") else float(word) for word in words)
    except ValueError:
        raise UsageError("give four numbers, X,Y,W,H, such as 0.7,0,0.3,0.4") from None
    if not (x >= 0 and y >= 0 and width > 0 and height > 0 and x + width <= 1.001 and y + height <= 1.001):
        raise UsageError("the area must lie inside the picture: X,Y,W,H are shares from 0 to 1, such as 0.7,0,0.3,0.4")
    return x, y, width, height


def http_url(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        has_host = parts.hostname and parts.port != 0 and parts.hostname.encode("idna")
        if parts.scheme in ("http", "https") and has_host and not re.search(r"[^!-~]|@", parts.path + parts.query):
            return urlunsplit((parts.scheme, parts.netloc, parts.path.rstrip("/"), "", ""))
    except ValueError:
        pass
    raise UsageError("give a URL that starts with http or https, and has a host and perhaps a port")


def ip_address(text: str) -> str:
    import ipaddress

    try:
        return str(ipaddress.ip_address(text.strip()))
    except ValueError:
        raise UsageError("give one IP address") from None


def topic(text: str) -> str:
    if not re.fullmatch(r"[^#+\x00-\x1f\ud800-\udfff]{1,200}", text):
        raise UsageError("give a topic without + or #, such as frigate")
    return text.strip("/")


def split_name(text: str) -> tuple[str | None, str]:
    """Part NAME=SOURCE. A URL and a file that exists may have an equals sign of their own."""
    match = re.fullmatch(r"(?s)([^=:/\\]+)=(.+)", text)
    return (label(match[1]), match[2].strip()) if match and not os.path.exists(text) else (None, text)  # noqa: PTH110


def named_camera(text: str) -> str:
    name, source = split_name(text)
    if name or not re.fullmatch(r"[^=:/\\.]+", text):  # A bare word may be the name of one in the settings file.
        camera(source)
    return text


def address(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:([\w.-]+|\[[\da-fA-F:]+\]):)?(\d+)", text)
    if not match or int(match[2]) > 65535:
        raise UsageError("give a port or HOST:PORT, such as 8080 or 0.0.0.0:8080")
    return (match[1] or "127.0.0.1").strip("[]"), int(match[2])


def label(text: str) -> str:
    if re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text) or len(text) > 100 or not text.strip():
        raise UsageError("give a name of 1 to 100 printable characters")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def device(text: str) -> str:
    return label(text) if text.strip() else host_name()


def host_name() -> str:
    return platform.node().partition(".")[0]
