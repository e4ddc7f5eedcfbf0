"""The thread that looks after the history, so that no disk ever holds up a camera."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.history.database import FILE, HistoryError
from facerun.history.following import Before, follow
from facerun.history.store import PLAUSIBLE_S, History, Report
from facerun.model.household import Household, read_household
from facerun.model.loaded import LoadedModel, WatchedModel

log = logging.getLogger(__name__)
MAX_PENDING, MAX_IN_MEMORY_MB = 500, 20
DAY_S, RETRY_S, EXPIRE_S = 86400, 2.0, 3600.0
STEP_S, SETTLED_S = 10.0, 3600.0  # A jump of the wall clock; how long a clock must run before it is believed.


def uptime_s() -> float:
    """Unlike the monotonic clock, this goes on while a laptop sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if hasattr(time, "CLOCK_BOOTTIME") else time.monotonic()


class Keeper:
    def __init__(self, folder: Path, keep_days: int, keep_mb: int, model: WatchedModel) -> None:
        if not keep_days and (folder / FILE).exists():
            log.warning("No more visits are kept on disk. To erase the earlier ones, delete %s.", folder / FILE)
        self.history = History(folder if keep_days else None)
        self.problem: str | None = None
        self._keep_s, self._max_mb = (keep_days or 1) * DAY_S, keep_mb if keep_days else MAX_IN_MEMORY_MB
        self.last_seen: dict[str, tuple[float, str]] = {}
        self.on_change: Callable[[], None] = lambda: None  # called on this thread
        self._model = model
        self._followed: LoadedModel | None = None
        self._household: Household | None = None
        self._people: dict[str, str] = {}  # ids by name, also of those who have just been renamed or forgotten
        self._pending: dict[str, Report] = {}
        self._lock, self._wake, self._closing = threading.Lock(), threading.Event(), False
        self._started_s = self._stepped_s = uptime_s()
        self._offset_s, self._expired_s, self._is_ready = time.time() - uptime_s(), -math.inf, False
        self._written: set[str] = set()  # while the clock may still be wrong
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)
        self._thread.start()

    def report(self, report: Report) -> None:
        """Take a visit whose times are by `uptime_s`. Never waits."""
        with self._lock:
            self._pending[report.id] = _after(self._pending.get(report.id), report)
            if len(self._pending) > MAX_PENDING:
                del self._pending[next(iter(self._pending))]
        self._wake.set()

    def poke(self) -> None:
        if self._followed is not self._model.current:
            self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(30)
        if self._pending:
            log.warning("%d visits could not be written to the history.", len(self._pending))

    def _run(self) -> None:
        lasting = None
        while True:
            self._wake.clear()
            is_last = self._closing
            try:
                self._round()
                self.problem = lasting
            except HistoryError as error:
                if not self.problem:
                    log.warning("%s Meanwhile the latest visits are kept in memory.", error)
                self.problem = str(error)
                if error.is_lasting:
                    self.history, self._max_mb, lasting = History(None), MAX_IN_MEMORY_MB, self.problem
                    continue
            if is_last:
                return
            self._wake.wait(RETRY_S)

    def _round(self) -> None:
        history, before, current = self.history, self._household, self._model.current
        self._follow_clock()
        if not self._is_ready:
            history.end_open_visits()
        if is_changed := current is not self._followed:
            with suppress(FacerunError, OSError):
                self._household = read_household(self._model.folder)
                self._people |= {name: id for id, name in self._household.roster.names.items()}
        with self._lock:
            taken = dict(self._pending)
        try:
            if taken:
                history.write([self._stored(report) for report in taken.values()])
            if self._household and (is_changed or any(self._is_outdated(report) for report in taken.values())):
                follow(history, self._household.roster, Before(before))
        except HistoryError:
            self._household = before
            raise
        with self._lock:
            self._pending = {id: report for id, report in self._pending.items() if report is not taken.get(id)}
        self._followed, self._is_ready = current, True
        if self._is_unsettled():
            self._written |= taken.keys()
        is_expired = self._expire()
        if taken or is_changed or is_expired:
            history.shrink(self._max_mb * 1e6)
            self.last_seen = history.last_seen()
            self.on_change()

    def _stored(self, report: Report) -> Report:
        person = self._people.get(report.name) if report.name else None
        return replace(
            report, person=person, arrived=report.arrived + self._offset_s, seen=report.seen + self._offset_s
        )

    def _is_outdated(self, report: Report) -> bool:
        return bool(self._household and report.name and not self._household.roster.called(report.name))

    def _is_unsettled(self) -> bool:
        return uptime_s() - self._started_s < SETTLED_S or self._offset_s + uptime_s() < PLAUSIBLE_S

    def _follow_clock(self) -> None:
        """A Pi starts with an old time, and jumps when it reaches a time server. This run's visits jump with it."""
        step_s = time.time() - uptime_s() - self._offset_s
        if abs(step_s) > STEP_S:
            if self._written and self._is_unsettled():
                self.history.shift(self._written, step_s)
            self._stepped_s = uptime_s()
        self._offset_s += step_s

    def _expire(self) -> bool:
        """A clock that has just jumped, or is a year past the last visit, must not empty the history."""
        if uptime_s() - self._expired_s < EXPIRE_S:
            return False
        now_s, self._expired_s = self._offset_s + uptime_s(), uptime_s()
        if uptime_s() - self._stepped_s < SETTLED_S:
            earlier = [
                visit for visit in self.history.find(limit=len(self._written) + 1) if visit.id not in self._written
            ]
            if self._stepped_s > self._started_s or not earlier or now_s - earlier[0].arrived > 365 * DAY_S:
                return False
        self.history.expire(now_s - self._keep_s)
        return True


def _after(earlier: Report | None, later: Report) -> Report:
    """Return one report that says what both do."""
    if not earlier:
        return later
    pictured = later if later.views else earlier
    is_new = earlier.is_new or later.is_new
    return replace(later, is_new=is_new, views=pictured.views, clear=pictured.clear, signature=pictured.signature)
