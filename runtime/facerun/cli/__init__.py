"""The `facerun` command line: parsing, printing and exit codes. Imports nothing heavy until a command runs."""

import os
import signal
import sys
from importlib import import_module

from facerun.cli.console import exit_code, how_to_install
from facerun.cli.parser import parse
from facerun.core.errors import FacerunError


def _run() -> int:
    command, settings, operands = parse(sys.argv[1:])
    # These are read when their library loads. OpenCV's and FFmpeg's messages repeat URLs with their passwords.
    os.environ.update(
        OPENBLAS_NUM_THREADS=str(settings.threads), OPENCV_LOG_LEVEL="SILENT", OPENCV_FFMPEG_LOGLEVEL="-8"
    )
    os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"  # Otherwise a camera that does not answer holds up all others.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        module = import_module(f"facerun.cli.commands.{'import_model' if command == 'import' else command}")
        return module.run(settings, **operands)
    except ModuleNotFoundError as error:
        raise FacerunError(how_to_install(error)) from None


def main() -> int:
    return exit_code("facerun", _run)
