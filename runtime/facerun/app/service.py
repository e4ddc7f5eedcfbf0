"""Watching a source with the outputs that the settings ask for."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pkgutil import resolve_name
from typing import Any

from facerun.app.loop import Loop
from facerun.app.settings import Settings
from facerun.outputs.base import Output
from facerun.recognizer import Recognizer
from facerun.sources.frames import Source

log = logging.getLogger(__name__)
# Each output's arguments; it is left out where the first is not set. Network libraries are extras, and slow to import.
_OUTPUTS: dict[str, Callable[[Settings, Loop], tuple[Any, ...]]] = {
    "facerun.outputs.annotated:AnnotatedVideo": lambda s, loop: (s.save, loop.source, s.video),
    "facerun.web.server:WebPage": lambda s, loop: (s.web, s.device, loop.recognizer, loop.watcher, loop.source),
    "facerun.outputs.mqtt.publisher:Publisher": lambda s, loop: (s.mqtt, s.mqtt_ca, s.device),
    "facerun.outputs.watchdog:Watchdog": lambda s, loop: (os.environ.get("NOTIFY_SOCKET"),),
}


def watch(
    settings: Settings, recognizer: Recognizer, source: Source, lines: Output, stop: threading.Event | None = None
) -> None:
    """Run until the source ends or a signal comes."""
    loop = Loop(recognizer, source, stop)

    def on_signal(*_: object) -> None:
        if loop.stop.is_set():  # A second signal does not wait.
            raise KeyboardInterrupt
        loop.stop.set()

    with ExitStack() as stack:
        rows = ((name, arguments(settings, loop)) for name, arguments in _OUTPUTS.items())
        outputs = [stack.enter_context(closing(resolve_name(name)(*given))) for name, given in rows if given[0]]
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, on_signal))
        if source.live and os.isatty(2):
            log.info("Watching %s. Ctrl-C stops.", source.label)
        loop.run([*outputs, lines])
