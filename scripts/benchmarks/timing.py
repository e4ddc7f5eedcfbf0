"""Timing a piece of work."""

import time
from collections.abc import Callable
from statistics import median


def median_ms(work: Callable[[], object], repeats: int = 40) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return 1000 * median(seconds)
