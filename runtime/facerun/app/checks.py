"""From text, as it is typed or stands in the settings file, to a checked value. No message repeats the text."""

import platform
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from facerun.core.errors import UsageError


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
    if not re.fullmatch(r"\d{1,4}|(?i:csi)(:\d)?|/.+|\w+://.+", text):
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


def address(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:([\w.-]+|\[[\da-fA-F:]+\]):)?(\d+)", text)
    if not match or int(match[2]) > 65535:
        raise UsageError("give a port or HOST:PORT, such as 8080 or 0.0.0.0:8080")
    return (match[1] or "127.0.0.1").strip("[]"), int(match[2])


def device(text: str) -> str:
    if re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text) or len(text) > 100:
        raise UsageError("give a name of at most 100 printable characters")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip() or host_name()


def host_name() -> str:
    return platform.node().partition(".")[0]
