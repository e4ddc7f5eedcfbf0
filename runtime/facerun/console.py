"""What both commands share: the default model folder, output and exit codes. Imports nothing heavy."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from facerun.errors import FacerunError, UsageError


def default_model_folder() -> Path:
    if chosen := os.environ.get("FACERUN_MODEL"):
        return Path(chosen).expanduser()
    data = os.environ.get("XDG_DATA_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local/share"
    return Path(data, "facerun", "model")


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def emit(record: Mapping[str, object], readable: str, *, as_json: bool) -> None:
    """Print one result: as JSON when asked for or when a program reads it, else as a line for people."""
    print(json.dumps(record, ensure_ascii=False) if as_json or not sys.stdout.isatty() else readable, flush=True)


def exit_code(program: str, command: Callable[[], int]) -> int:
    """Run a command, turning the failures that users can mend into one line."""
    # Names are not ASCII and file names need not be valid UTF-8, whatever the locale says.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8", errors="backslashreplace")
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
