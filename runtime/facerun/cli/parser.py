"""From the words of a command line to a command and its settings."""

import os
import re
from argparse import SUPPRESS
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from facerun.app.settings import OPTIONS, SOURCES, Settings, nearest_option
from facerun.cli.console import Parser, argument_type
from facerun.core.errors import UsageError
from facerun.core.version import __version__

_NAME = {"name": {"nargs": "?", "default": None, "metavar": "NAME"}}


def _switch(text: str) -> dict[str, Any]:
    return {"action": "store_true", "default": False, "help": text}


# A command's summary, and the arguments of its own that are no settings.
_COMMANDS: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {
    "enroll": (
        "add a person, or more views of one",
        _NAME | {"--stranger": _switch("in place of NAME: nobody you know")},
    ),
    "forget": ("erase a person", _NAME | {"--stranger": _switch("in place of NAME: everyone enrolled as a stranger")}),
    "people": ("list who is enrolled", {}),
    "import": (
        "bring in a model that was trained on another machine",
        {"folder": {"type": Path, "metavar": "FOLDER"}, "--replace": _switch("drop the people who were enrolled here")},
    ),
    "bench": ("time recognition on this device", {}),
    "doctor": ("check the libraries, model, camera and broker", {}),
    "token": ("print the token of the page and the API", {}),
    "service": ("print a systemd unit that runs facerun with a settings file", {}),
}


class Invocation(NamedTuple):
    command: str
    settings: Settings
    operands: dict[str, Any]


def _add_options(parser: Parser, *commands: str) -> None:
    options = {name: option for name, option in OPTIONS.items() if set(commands) & set(option.commands)}
    sources = parser.add_mutually_exclusive_group() if "camera" in options else parser
    for name, (_, text, check, metavar, several) in options.items():
        kind: dict[str, Any] = {"action": "store_true"}
        if check:
            kind = {"type": argument_type(check), "metavar": metavar, "nargs": "+" if several else None}
        (sources if name in SOURCES else parser).add_argument(f"--{name}", dest=name, help=text, **kind)


def _parser() -> Parser:
    # Without defaults, what was typed can be told from what the settings file may fill in.
    parser = Parser(
        prog="facerun",
        usage="facerun (--camera CAMERA | --video FILE_OR_URL | --images PATH...) [options]\n       facerun COMMAND",
        description="Say who arrives and leaves in front of a camera, or who is in a video or photos.",
        argument_default=SUPPRESS,
    )
    _add_options(parser, "watch", "images")
    parser.add_argument("--version", action="version", version=f"facerun {__version__}")
    chooser = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", prog="facerun")
    for name, (summary, operands) in _COMMANDS.items():
        command = chooser.add_parser(name, help=summary, description=summary, argument_default=SUPPRESS)
        _add_options(command, name)
        for operand, declaration in operands.items():
            command.add_argument(operand, **declaration)
    return parser


def _typed(argv: Sequence[str]) -> dict[str, Any]:
    try:
        return {name: value for name, value in vars(_parser().parse_args(argv)).items() if value != SUPPRESS}
    except UsageError:
        # argparse takes the value after a misspelt option for a command, and blames that.
        own = {operand for _, operands in _COMMANDS.values() for operand in operands}
        for name in re.findall(r"(?m)^--([\w-]+)", "\n".join(argv)):
            if name not in OPTIONS and f"--{name}" not in own and (nearest := nearest_option(name)):
                raise UsageError(f"--{name} is not an option. Did you mean --{nearest}?") from None
        raise


def parse(argv: Sequence[str]) -> Invocation:
    """Each setting is as typed, else as in the settings file, else the default."""
    operands = _typed(argv)
    command = operands.pop("command", None)
    values: dict[str, Any] = {}
    typed = {name: operands.pop(name) for name in OPTIONS if name in operands}
    if config := typed.get("config") or os.environ.get("FACERUN_CONFIG"):
        from facerun.app.config import load_environment, read_config

        values = read_config(Path(config)) | {"config": Path(config)}
        load_environment(Path(config).with_suffix(".env"))
    values = {name: value for name, value in values.items() if not (name in SOURCES and typed.keys() & SOURCES)} | typed
    values["images"] = tuple(values.get("images", ()))
    settings = Settings(**{name.replace("-", "_"): value for name, value in values.items()})
    mode, other = ("images", "--camera or --video") if settings.images else ("watch", "--images")
    if command in (None, "enroll"):
        if not (settings.camera or settings.video or settings.images):
            raise UsageError("Say where to look: --camera 0, --video FILE or --images PATH. See 'facerun --help'.")
        for name in (name for name in typed if mode not in OPTIONS[name].commands):
            raise UsageError(f"--{name} goes with {other} only.")
    if "stranger" in operands and operands.pop("stranger") == (operands["name"] is not None):
        raise UsageError(f"Give either a name or --stranger. See 'facerun {command} --help'.")
    if not command and "video" in typed:
        operands["live_only"] = [name for name in ("mqtt", "web", "save") if values.get(name) and name not in typed]
    return Invocation(command or mode, settings, operands)
