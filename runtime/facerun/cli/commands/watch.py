"""`facerun --camera` and `facerun --video`."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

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
    # Stopping is the ordinary end, also while a camera is still opening.
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        serves = bool(settings.web or settings.sync) and not {"web", "sync"} & {*live_only}
        recognizer = Recognizer(settings.model, settings.threads, settings.min_face, may_be_absent=serves)
        patient = bool(settings.web or settings.mqtt or settings.cameras[1:])
        sources = [stack.enter_context(closing(open_source(one, patient=patient))) for one in settings.cameras]
        if live_only and not all(source.live for source in sources):
            log.info("A recording leaves the settings file's %s unused.", " and ".join(live_only))
            unused: dict[str, Any] = dict.fromkeys(live_only)
            settings = replace(settings, cameras=tuple(replace(one, **unused) for one in settings.cameras), **unused)
        return _watch(settings, recognizer, sources)
    return 0


def _watch(settings: Settings, recognizer: Recognizer, sources: Sequence[Source]) -> int:
    results, messages, stop = Pipe(1), Pipe(2), threading.Event()
    is_only_output = not (settings.web or settings.mqtt or settings.save)
    can_wait = not settings.frigate and not any(source.live for source in sources)

    def emit(record: Mapping[str, object], readable: str) -> None:
        if results.is_broken and is_only_output:
            stop.set()
        if can_wait:  # A file can wait for its reader, and loses no line.
            results.wait(stop, MAX_LINES // 2)
        results.write(line_of(record, readable, as_json=settings.json) + "\n")

    handlers, log.handlers = log.handlers, [logging.StreamHandler(messages)]
    try:
        lines = (FrameLines if settings.every_frame else EventLines)(emit, len(sources) > 1 or bool(settings.frigate))
        watch(settings, recognizer, sources, lines, stop)
    finally:
        results.wait(stop)
        if results.dropped:
            log.warning("Standard output was not read in time, and lost %d lines.", results.dropped)
        messages.wait(stop)
        log.handlers = handlers
    return int(results.is_broken and is_only_output)
