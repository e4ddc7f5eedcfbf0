"""Watching the sources with the outputs that the settings ask for: a thread for each, and one copy of the models."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from facerun.app.drawn import DrawnAreas
from facerun.app.loop import TICK_S, Loop
from facerun.app.settings import Settings
from facerun.core.files import default_history_folder
from facerun.model.roster import id_of, new_id
from facerun.outputs.base import CameraStatus, Output
from facerun.outputs.hub import Hub
from facerun.recognizer import Recognizer
from facerun.sources.frames import Source

if TYPE_CHECKING:
    from facerun.outputs.history import HistoryOutput

log = logging.getLogger(__name__)


class Feed(Protocol):
    """Whatever brings events: a camera's loop, or Frigate."""

    name: str

    @property
    def status(self) -> CameraStatus: ...

    def run(self, hub: Hub, stop: threading.Event) -> None: ...


@dataclass(frozen=True, slots=True)
class _Parts:
    recognizer: Recognizer
    sources: dict[str, Source]
    areas: dict[str, DrawnAreas]
    history: "HistoryOutput | None"


# Each output's arguments; it is left out where the first is not set. Network libraries are extras, and slow to import.
_OUTPUTS: dict[str, Callable[[Settings, _Parts], tuple[Any, ...]]] = {
    "facerun.outputs.annotated:AnnotatedVideos": lambda s, parts: (s.save, parts.sources),
    "facerun.web.server:WebPage": lambda s, parts: (
        s.web, s.device, s.trust, s.keep_crops, parts.recognizer, parts.history and parts.history.keeper, parts.areas,
    ),
    "facerun.outputs.mqtt.publisher:Publisher": lambda s, _: (s.mqtt, s.mqtt_ca, s.device, s.mqtt_pictures),
    "facerun.neighbours.sync:Sync": lambda s, parts: (s.sync, parts.recognizer.model, s.keep_crops),
    "facerun.outputs.watchdog:Watchdog": lambda s, _: (os.environ.get("NOTIFY_SOCKET"),),
}  # fmt: skip


def watch(
    settings: Settings,
    recognizer: Recognizer,
    sources: Sequence[Source],
    lines: Output,
    stop: threading.Event | None = None,
) -> None:
    """Run until the sources, one for each of the settings' cameras, have ended, or a signal comes."""
    stop, hub = stop or threading.Event(), Hub(recognizer.model)
    keeps_history = bool(settings.web or settings.history or settings.frigate or any(one.live for one in sources))
    pairs = list(zip(settings.cameras, sources, strict=True))
    loops = [Loop(recognizer, camera, source, _run_of(source) if keeps_history else "") for camera, source in pairs]
    drawable = zip(settings.cameras, loops, strict=True)
    areas = {
        loop.name: DrawnAreas(camera, loop.tracker) for camera, loop in drawable if loop.source.live or settings.web
    }
    feeds: list[Feed] = [*loops]

    def on_signal(*_: object) -> None:
        if stop.is_set():  # A second signal does not wait.
            raise KeyboardInterrupt
        stop.set()

    with ExitStack() as stack:
        if settings.frigate:
            frigate = (settings.frigate, settings.frigate_ca, settings.frigate_topic, settings.mqtt, settings.mqtt_ca)
            feeds.append(resolve_name("facerun.neighbours.frigate:Frigate")(*frigate, recognizer))
        history = stack.enter_context(closing(_history(settings, recognizer, loops))) if keeps_history else None
        parts = _Parts(recognizer, {loop.name: loop.source for loop in loops}, areas, history)
        rows = ((name, arguments(settings, parts)) for name, arguments in _OUTPUTS.items())
        outputs = [stack.enter_context(closing(resolve_name(name)(*given))) for name, given in rows if given[0]]
        hub.outputs = [*filter(None, [history]), *outputs, lines]
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, on_signal))
        if os.isatty(2) and (labels := [source.label for source in sources if source.live]):
            log.info("Watching %s. Ctrl-C stops.", ", ".join(labels))
        _run(feeds, hub, recognizer, stop)


def _run(feeds: Sequence[Feed], hub: Hub, recognizer: Recognizer, stop: threading.Event) -> None:
    errors: list[BaseException] = []

    def follow(feed: Feed) -> None:
        try:
            feed.run(hub, stop)
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            hub.ended(feed.name)

    threads = [threading.Thread(target=partial(follow, feed), name=feed.name, daemon=True) for feed in feeds]
    for feed in feeds:
        hub.hear(feed.name, feed.status)
    hub.report()
    for thread in threads:
        thread.start()
    try:
        while (running := [thread for thread in threads if thread.is_alive()]) or not (feeds or stop.is_set()):
            running[0].join(TICK_S) if running else time.sleep(TICK_S / 2)
            recognizer.model.poll(time.monotonic())
            hub.report()
    except Exception:
        stop.set()
        for thread in threads:
            thread.join()
        raise
    for error in errors:
        raise error


def _history(settings: Settings, recognizer: Recognizer, loops: Sequence[Loop]) -> "HistoryOutput":
    from facerun.outputs.history import HistoryOutput

    folder = settings.history or default_history_folder()
    files = {loop.name for loop in loops if not loop.source.live}
    return HistoryOutput(folder, settings.keep_days, settings.keep_mb, recognizer.model, files)


def _run_of(source: Source) -> str:
    """A file that is read again gives the visits that it gave before, in their place."""
    if source.live or not (path := Path(source.label)).is_file():
        return new_id()
    return id_of(ascii(str(path.resolve())), str(path.stat().st_size), str(path.stat().st_mtime_ns))
