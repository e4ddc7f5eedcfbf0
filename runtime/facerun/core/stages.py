"""Marks around the stages of recognition, which `facerun bench` reads. They cost next to nothing otherwise."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

STAGES = ("capture", "detect", "align", "features", "project", "match")
seconds_spent: ContextVar[dict[str, float] | None] = ContextVar("seconds_spent", default=None)  # by stage
_UNTIMED = nullcontext()


def stage(name: str) -> AbstractContextManager[None]:
    return _UNTIMED if (spent := seconds_spent.get()) is None else _timed(name, spent)


@contextmanager
def _timed(name: str, spent: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    spent[name] += time.perf_counter() - start
