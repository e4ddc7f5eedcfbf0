"""From the words of a command line to a command and its settings."""

import os
import re
from argparse import SUPPRESS, BooleanOptionalAction
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from facerun.app import checks
from facerun.app.cameras import resolved
from facerun.app.settings import OPTIONS, Settings, nearest_option
from facerun.cli.console import Parser, argument_type
from facerun.core.errors import UsageError
from facerun.core.version import __version__

_path = argument_type(checks.path)
_LIVE_ONLY = ("mqtt", "web", "save", "history", "frigate", "sync")
_NAME = {"name": {"nargs": "?", "default": None, "metavar": "NAME"}}


def _switch(text: str) -> dict[str, Any]:
    return {"action": "store_true", "default": False, "help": text}


# A command's summary, and the arguments of its own that are no settings.
_COMMANDS: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {
    "enroll": (
        "add a person, or more views of one",
        _NAME
        | {
            "--stranger": _switch("in place of NAME: nobody you know"),
            "--force": _switch("enrol what does not look like this person, or looks like another"),
        },
    ),
    "people": (
        "list who is enrolled, or one person's samples",
        _NAME | {"--stranger": _switch("in place of NAME: the samples of marked strangers")},
    ),
    "rename": (
        "give a person another name",
        {
            "old": {"metavar": "OLD"},
            "new": {"metavar": "NEW"},
            "--merge": _switch("if someone is called NEW already, make the two one person"),
        },
    ),
    "move": (
        "give samples to another person",
        {
            "ids": {"nargs": "+", "metavar": "ID", "help": "of a sample, or of a marked stranger"},
            "--to": {"dest": "name", "default": None, "metavar": "NAME", "help": "a known or a new name"},
            "--stranger": _switch("in place of --to: nobody you know"),
        },
    ),
    "forget": (
        "erase a person, or some of their samples",
        _NAME
        | {
            "--stranger": _switch("in place of NAME: everyone marked as a stranger"),
            "--sample": {"action": "extend", "nargs": "+", "default": None, "metavar": "ID", "help": "only these"},
            "--force": _switch(
                "also where a subspace was fitted on them, which keeps a trace until it is trained again"
            ),
        },
    ),
    "upgrade": (
        "embed everybody again from their crops, by default with the default pipeline",
        {
            "--pipeline": {"default": None, "metavar": "NAME", "help": "distilled, fusion, resnet or onnx"},
            "--weights": {"type": _path, "default": None, "metavar": "FILE", "help": "the network of resnet or onnx"},
            "--force": _switch("go on without the people who have no crop"),
        },
    ),
    "backup": ("save the model and its people as one file", {"file": {"type": _path, "metavar": "FILE.zip"}}),
    "import": (
        "merge a backup or another model folder into this one",
        {
            "source": {"type": _path, "metavar": "FILE.zip|FOLDER"},
            "--replace": _switch(
                "take it as it is: drop everyone else here, and bring back whoever was forgotten since"
            ),
        },
    ),
    "visits": (
        "list who came, and when",
        {
            "--since": {
                "default": None,
                "metavar": "TIME",
                "help": "such as 2027-01-02, '2027-01-02 18:00' or yesterday",
            },
            "--until": {"default": None, "metavar": "TIME", "help": "a day counts whole"},
            "--name": {"dest": "person", "default": None, "metavar": "NAME", "help": "a person, or stranger"},
            "--camera": {"dest": "seen_by", "default": None, "metavar": "NAME"},
            "--csv": _switch("write a table for a spreadsheet"),
            "--by-day": _switch("one row for each person and day: an attendance sheet"),
        },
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
    defaults = Settings(model=Path())
    for name, (_, text, check, metavar, several) in options.items():
        is_on = getattr(defaults, name.replace("-", "_")) is True
        kind: dict[str, Any] = {"action": BooleanOptionalAction if is_on else "store_true"}
        if check:
            kind = {"type": argument_type(check), "metavar": metavar, "action": "append" if several else "store"}
        if name == "images":
            kind |= {"action": "extend", "nargs": "+"}
        parser.add_argument(f"--{name}", dest=name, help=text, **kind)


def _parser() -> Parser:
    # Without defaults, what was typed can be told from what the settings file may fill in.
    parser = Parser(
        prog="facerun",
        usage="facerun (--camera CAMERA | --video FILE | --images PATH... | --web PORT) [options]\n"
        "       facerun COMMAND",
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
            if name.removeprefix("no-") not in OPTIONS and f"--{name}" not in own and (nearest := nearest_option(name)):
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
    settings = resolved(values, typed)
    mode, other = ("images", "--camera or --video") if settings.images else ("watch", "--images")
    if command in (None, "enroll"):
        serves = not command and (settings.web or settings.frigate or settings.sync)
        if not (settings.cameras or settings.images or serves):
            raise UsageError("Say where to look: --camera 0, --video FILE or --images PATH. See 'facerun --help'.")
        for name in (name for name in typed if mode not in OPTIONS[name].commands):
            raise UsageError(f"--{name} goes with {other} only.")
    if command == "people":
        if operands["stranger"] and operands["name"] is not None:
            raise UsageError("Give either a name or --stranger. See 'facerun people --help'.")
    elif "stranger" in operands and operands.pop("stranger") == (operands["name"] is not None):
        raise UsageError(f"Give either a name or --stranger. See 'facerun {command} --help'.")
    if not command and "video" in typed:
        operands["live_only"] = [name for name in _LIVE_ONLY if values.get(name) and name not in typed]
    if not command and settings.frigate and not settings.mqtt and not settings.images:
        raise UsageError("--frigate needs --mqtt, with the broker that Frigate tells its events to.")
    return Invocation(command or mode, settings, operands)
