"""What both commands share: the parser's set-up, output and exit codes. Imports nothing heavy."""

import json
import logging
import os
import re
import sys
import warnings
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping
from typing import NoReturn

from facerun.core.errors import FacerunError, UsageError


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse repeats what was typed, and a URL may hold a password.
        message = re.sub(r"(?<=://)(?! ).+|\S+:\S*@.*", "…", message)
        raise UsageError(f"{message}. See '{self.prog} --help'.")


def argument_type(check: Callable[[str], object]) -> Callable[[str], object]:
    """Return a check of `facerun.app.checks` as argparse wants it."""

    def convert(text: str) -> object:
        try:
            return check(text)
        except UsageError as error:
            raise ArgumentTypeError(str(error)) from None

    return convert


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number} {one if number == 1 else several or one + 's'}"


def line_of(record: Mapping[str, object], readable: str, *, as_json: bool) -> str:
    """Return one result: as JSON when asked for or when a program reads it, else as a line for people."""
    return json.dumps(record, ensure_ascii=False) if as_json or not sys.stdout.isatty() else readable


def emit(record: Mapping[str, object], readable: str, *, as_json: bool) -> None:
    print(line_of(record, readable, as_json=as_json), flush=True)


def exit_code(program: str, command: Callable[[], int]) -> int:
    """Run a command with its package's log on standard error. Failures that users can mend become one line."""
    # Names are not ASCII and file names need not be valid UTF-8, whatever the locale says.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for child processes and libraries that import onnxruntime, too
    # Flaws in metadata are common, harmless here, and would reach users as lines of Pillow's source.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    for log in map(logging.getLogger, {"facerun", program}):
        log.handlers = [logging.StreamHandler()]
        log.setLevel(logging.INFO)
    try:
        return command()
    except FacerunError as error:
        warn(f"{program}: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        # The reader has gone, and Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        warn(f"{program}: {error.filename}: {error.strerror}." if error.filename else f"{program}: {error}")
    except KeyboardInterrupt:
        warn(f"{program}: interrupted.")
    return 1


def how_to_install(error: ModuleNotFoundError) -> str:
    if extra := {"paho": "mqtt", "aiohttp": "web"}.get(str(error.name).partition(".")[0]):
        return f"--{extra} needs the {extra} extra. In facerun's clone, run: pip install '.[{extra}]'"
    if error.name == "onnx":
        return "--weights needs the weights extra. In facerun's clone, run: pip install '.[weights]'"
    return f"The module {error.name} is missing. In facerun's clone, run: pip install ."
