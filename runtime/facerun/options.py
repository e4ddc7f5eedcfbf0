"""Every option, once, for the command line and the settings file alike."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

SOURCES = ("camera", "video", "images")


def _number(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"give a {'whole ' if kind is int else ''}number from {least} to {most}")

    return parse


def _path(text: str) -> Path:
    if "://" in text or not text:
        raise ArgumentTypeError("give the path of a file or folder; --camera and --video take URLs")
    return Path(text).expanduser()


def _camera(text: str) -> str:
    if not re.fullmatch(r"\d{1,4}|(?i:csi)(:\d)?|/.+|\w+://.+", text):
        raise ArgumentTypeError("give a number, a /dev path, csi or a URL; --video reads a file")
    return text


def _rotation(text: str) -> int:
    if text not in ("0", "90", "180", "270", "-90"):
        raise ArgumentTypeError("give 0, 90, 180 or 270")
    return int(text) % 360


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+) ?[xX×] ?(\d+)", text)
    if not match or not all(64 <= int(side) <= 8192 for side in match.groups()):
        raise ArgumentTypeError("give a width and a height from 64 to 8192, such as 640x480")
    return int(match[1]), int(match[2])


def _address(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:([\w.-]+|\[[\da-fA-F:]+\]):)?(\d+)", text)
    if not match or int(match[2]) > 65535:
        raise ArgumentTypeError("give a port or HOST:PORT, such as 8080 or 0.0.0.0:8080")
    return (match[1] or "127.0.0.1").strip("[]"), int(match[2])


def _device(text: str) -> str:
    if not text.isprintable() or len(text) > 100:
        raise ArgumentTypeError("give a name of at most 100 printable characters")
    return text.strip()


def _value(kind: Callable[[str], object], metavar: str, text: str, **more: object) -> dict[str, Any]:
    return {"type": kind, "metavar": metavar, "help": text, **more}


def _switch(text: str) -> dict[str, Any]:
    return {"action": "store_true", "help": text}


# Each row holds the keywords of `add_argument`.
OPTIONS = {
    "camera": _value(_camera, "CAMERA", "a USB camera's number or /dev path, csi, or an RTSP or MJPEG URL"),
    "video": _value(str, "FILE_OR_URL", "a video file or a stream"),
    "images": _value(_path, "PATH", "photos, or folders of them", nargs="+"),
    "model": _value(_path, "MODEL", "the model folder (default: $FACERUN_MODEL, else a per-user data folder)"),
    "config": _value(_path, "FILE", "a TOML file of these options (default: $FACERUN_CONFIG)"),
    "json": _switch("print JSON lines on a terminal too"),
    "threads": _value(_number(int, 1, 256), "N", "threads for recognition and for decoding (default: 1)"),
    "min-face": _value(_number(int, 10, 10000), "PX", "the smallest face to find (default: 1/15 of the longer side)"),
    "cropped": _switch("each photo is exactly one face"),
    "rotate": _value(_rotation, "DEGREES", "turn frames clockwise by 90, 180 or 270"),
    "size": _value(_size, "WxH", "ask the camera for this size, and shrink larger frames to fit it"),
    "fps": _value(_number(float, 2, 240), "N", "look at no more than this many frames a second"),
    "every-frame": _switch("print each frame's faces in place of events"),
    "save": _value(_path, "FILE", "write the video or photo with boxes and names; a folder for several photos"),
    "mqtt": _value(str, "URL", "publish to mqtt://[USER@]HOST[:PORT] or mqtts:// (password: $FACERUN_MQTT_PASSWORD)"),
    "mqtt-ca": _value(_path, "FILE", "trust this certificate authority for mqtts://"),
    "device": _value(_device, "NAME", "this device's name in MQTT and on the page (default: the host name)"),
    "web": _value(_address, "[HOST:]PORT", "serve the page; a HOST beyond this machine needs $FACERUN_WEB_TOKEN"),
}


def nearest_option(misspelt: str) -> str | None:
    return next(iter(get_close_matches(misspelt.lower(), OPTIONS, n=1, cutoff=0.5)), None)
