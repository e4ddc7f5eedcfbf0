"""`facerun --camera` and `facerun --video`."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from facerun.app.service import watch
from facerun.app.settings import Settings
from facerun.app.sources import open_source
from facerun.cli.console import line_of
from facerun.cli.pipe import MAX_LINES, Pipe
from facerun.outputs.lines import EventLines, FrameLines
from facerun.recognizer import Recognizer
from facerun.sources.frames import Source

log = logging.getLogger("facerun")


def run(settings: Settings, live_only: Sequence[str] = ()) -> int:
    """`live_only` are outputs of the settings file, which a recording given on the command line must not reach."""
    with suppress(KeyboardInterrupt):  # Stopping is the ordinary end, also while a camera is still opening.
        recognizer = Recognizer.load(settings.model, threads=settings.threads, min_face=settings.min_face)
        with closing(open_source(settings, patient=bool(settings.web or settings.mqtt))) as source:
            if live_only and not source.live:
                log.info("A recording leaves the settings file's %s unused.", " and ".join(live_only))
                settings = replace(settings, **dict.fromkeys(live_only))  # type: ignore[arg-type]
            return _watch(settings, recognizer, source)
    return 0


def _watch(settings: Settings, recognizer: Recognizer, source: Source) -> int:
    results, messages, stop = Pipe(1), Pipe(2), threading.Event()
    is_only_output = not (settings.web or settings.mqtt or settings.save)

    def emit(record: Mapping[str, object], readable: str) -> None:
        if results.is_broken and is_only_output:
            stop.set()
        if not source.live:  # A file can wait for its reader, and loses no line.
            results.wait(stop, MAX_LINES // 2)
        results.write(line_of(record, readable, as_json=settings.json) + "\n")

    handlers, log.handlers = log.handlers, [logging.StreamHandler(messages)]
    try:
        watch(settings, recognizer, source, (FrameLines if settings.every_frame else EventLines)(emit), stop)
    finally:
        results.wait(stop)
        if results.dropped:
            log.warning("Standard output was not read in time, and lost %d lines.", results.dropped)
        messages.wait(stop)
        log.handlers = handlers
    return int(results.is_broken and is_only_output)
