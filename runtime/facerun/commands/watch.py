"""`facerun --camera` and `facerun --video`."""

import os
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress

from facerun.console import warn
from facerun.loop import Loop
from facerun.outputs.annotated import AnnotatedVideo
from facerun.outputs.base import Output
from facerun.outputs.lines import EventLines, FrameLines
from facerun.recognizer import Recognizer
from facerun.sources.frames import Source
from facerun.sources.video import open_source


def run(args: Namespace) -> int:
    with suppress(KeyboardInterrupt):  # Stopping is the ordinary end, also while a camera is still opening.
        recognizer = Recognizer.load(args.model, threads=args.threads, min_face=args.min_face)
        with closing(open_source(args)) as source:
            watch(args, recognizer, source)
    return 0


def watch(args: Namespace, recognizer: Recognizer, source: Source) -> None:
    loop = Loop(recognizer, source)

    def stop(*_: object) -> None:
        if loop.stop.is_set():  # A second signal does not wait.
            raise KeyboardInterrupt
        loop.stop.set()

    with ExitStack() as stack:
        outputs = [stack.enter_context(closing(output)) for output in _outputs(args, recognizer, source, loop)]
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, stop))
        if source.live and os.isatty(2):
            warn(f"Watching {source.label}. Ctrl-C stops.")
        loop.run(outputs)


def _outputs(args: Namespace, recognizer: Recognizer, source: Source, loop: Loop) -> Iterator[Output]:
    """Yield the outputs that are asked for. Each network library is an extra, and slow to import."""
    if args.save:
        yield AnnotatedVideo(args.save, source)
    if args.web:
        from facerun.outputs.web.server import WebPage

        yield WebPage(args, recognizer, loop.watcher, source)
    if args.mqtt:
        from facerun.outputs.mqtt.publisher import Publisher

        yield Publisher(args)
    if address := os.environ.get("NOTIFY_SOCKET"):
        from facerun.outputs.watchdog import Watchdog

        yield Watchdog(address)
    yield (FrameLines if args.every_frame else EventLines)(as_json=args.json)
