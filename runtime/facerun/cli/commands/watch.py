"""`facerun --camera` and `facerun --video`."""

from contextlib import closing, suppress
from functools import partial

from facerun.app.service import watch
from facerun.app.settings import Settings
from facerun.app.sources import open_source
from facerun.cli.console import emit
from facerun.outputs.lines import EventLines, FrameLines
from facerun.recognizer import Recognizer


def run(settings: Settings) -> int:
    lines = (FrameLines if settings.every_frame else EventLines)(partial(emit, as_json=settings.json))
    with suppress(KeyboardInterrupt):  # Stopping is the ordinary end, also while a camera is still opening.
        recognizer = Recognizer.load(settings.model, threads=settings.threads, min_face=settings.min_face)
        with closing(open_source(settings)) as source:
            watch(settings, recognizer, source, lines)
    return 0
