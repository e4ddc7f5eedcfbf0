"""The `facerun` command line. Imports nothing heavy until a command runs."""

import os
import platform
import re
import signal
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from facerun.console import default_model_folder, exit_code
from facerun.errors import FacerunError, UsageError
from facerun.extras import how_to_install
from facerun.options import OPTIONS, SOURCES, nearest_option
from facerun.version import __version__

_FRAMING = ("rotate", "size", "fps")
_VIDEO_ONLY = (*_FRAMING, "every-frame", "mqtt", "web")
# A command's summary, and its options beside --model, --config and --json.
_COMMANDS = {
    "enroll": ("add a person, or more views of one", (*SOURCES, "cropped", *_FRAMING, "threads")),
    "forget": ("erase a person", ()),
    "people": ("list who is enrolled", ()),
    "import": ("bring in a model that was trained on another machine", ()),
    "bench": ("time recognition on this device", ("camera", "video", *_FRAMING, "threads", "min-face")),
    "doctor": (
        "check the libraries, model, camera and broker",
        ("camera", "video", *_FRAMING, "mqtt", "mqtt-ca", "web"),
    ),
    "service": ("print a systemd unit that runs facerun with a settings file", ()),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse repeats what was typed, and a URL may hold a password.
        message = re.sub(r"(?<=://)(?! ).+|\S+:\S*@.*", "…", message)
        raise UsageError(f"{message}. See '{self.prog} --help'.")


def _add_options(parser: ArgumentParser, names: Sequence[str]) -> None:
    sources = parser.add_mutually_exclusive_group() if "camera" in names else parser
    for name in names:
        (sources if name in SOURCES else parser).add_argument(f"--{name}", dest=name, **OPTIONS[name])


def _parser() -> ArgumentParser:
    # Without defaults, what was typed can be told from what the settings file may fill in.
    parser = _Parser(
        prog="facerun",
        usage="facerun (--camera CAMERA | --video FILE_OR_URL | --images PATH...) [options]\n       facerun COMMAND",
        description="Say who arrives and leaves in front of a camera, or who is in a video or photos.",
        argument_default=SUPPRESS,
    )
    _add_options(parser, list(OPTIONS))
    parser.add_argument("--version", action="version", version=f"facerun {__version__}")
    chooser = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", prog="facerun")
    commands = {}
    for name, (summary, options) in _COMMANDS.items():
        commands[name] = chooser.add_parser(name, help=summary, description=summary, argument_default=SUPPRESS)
        _add_options(commands[name], (*options, "model", "config", "json"))
    for name, stranger in (("enroll", "this is nobody you know"), ("forget", "everyone enrolled as a stranger")):
        commands[name].add_argument("name", nargs="?", default=None, metavar="NAME")
        commands[name].add_argument(
            "--stranger", action="store_true", default=False, help=f"in place of NAME: {stranger}"
        )
    commands["import"].add_argument("folder", type=Path, metavar="FOLDER")
    commands["import"].add_argument(
        "--replace",
        action="store_true",
        default=False,
        help="drop people enrolled here if the new model cannot keep them",
    )
    return parser


def _typed(argv: Sequence[str]) -> dict[str, Any]:
    try:
        return {name: value for name, value in vars(_parser().parse_args(argv)).items() if value != SUPPRESS}
    except UsageError:
        # argparse takes the value after a misspelt option for a command, and blames that.
        for name in re.findall(r"(?m)^--([\w-]+)", "\n".join(argv)):
            if name not in (*OPTIONS, "stranger", "replace") and (nearest := nearest_option(name)):
                raise UsageError(f"--{name} is not an option. Did you mean --{nearest}?") from None
        raise


def parse(argv: Sequence[str]) -> Namespace:
    """Return every option's value: as typed, else from the settings file, else the default."""
    typed = _typed(argv)
    values: dict[str, Any] = {name: None if "type" in option else False for name, option in OPTIONS.items()}
    values |= {"command": None, "model": default_model_folder(), "threads": 1, "rotate": 0}
    if config := typed.get("config") or os.environ.get("FACERUN_CONFIG"):
        from facerun.settings import read_settings

        values |= read_settings(Path(config)) | {"config": Path(config)}
    if typed.keys() & SOURCES:
        values |= dict.fromkeys(SOURCES)
    values |= typed
    if values["command"] in (None, "enroll"):
        if not any(values[name] for name in SOURCES):
            raise UsageError("Say where to look: --camera 0, --video FILE or --images PATH. See 'facerun --help'.")
        for name in typed.keys() & (_VIDEO_ONLY if values["images"] else ("cropped",)):
            raise UsageError(f"--{name} goes with {'--camera or --video' if values['images'] else '--images'} only.")
    if "stranger" in values and values["stranger"] == (values["name"] is not None):
        raise UsageError(f"Give either a name or --stranger. See 'facerun {values['command']} --help'.")
    values["device"] = values["device"] or platform.node().partition(".")[0]
    values["command"] = values["command"] or ("images" if values["images"] else "watch")
    return Namespace(**{name.replace("-", "_"): value for name, value in values.items()})


def _run(argv: Sequence[str]) -> int:
    args = parse(argv)
    # Both are read when their library loads. OpenCV's own messages repeat URLs with their passwords.
    os.environ.update(OPENBLAS_NUM_THREADS=str(args.threads), OPENCV_LOG_LEVEL="SILENT")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        module = import_module(f"facerun.commands.{'import_model' if args.command == 'import' else args.command}")
        return module.run(args)
    except ModuleNotFoundError as error:
        raise FacerunError(how_to_install(error)) from None


def main() -> int:
    return exit_code("facerun", lambda: _run(sys.argv[1:]))
