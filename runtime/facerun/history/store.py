"""Writing, finding and expiring visits."""

import math
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from facerun.core.names import is_reserved, name_key
from facerun.history.database import Database

MAX_VIEWS = 3
PLAUSIBLE_S = 1.7e9  # A clock that shows less has not been set.
_COLUMNS = (
    "id, camera, track, name, arrived, CASE WHEN is_open THEN NULL ELSE seen END, told IS NOT NULL, clear, number"
)


class Visit(NamedTuple):
    id: str
    camera: str
    track: int
    name: str | None
    arrived: float  # seconds since 1970
    left: float | None  # None while they are there
    corrected: bool
    enrollable: bool
    number: int

    def to_json(self) -> dict[str, Any]:
        left = None if self.left is None else iso(self.left)
        return {"visit": self.id, "camera": self.camera, "name": self.name, "arrived": iso(self.arrived), "left": left}


@dataclass(frozen=True, slots=True)
class Report:
    """A visit as it stands."""

    id: str
    camera: str
    track: int
    arrived: float
    seen: float
    is_open: bool
    is_new: bool  # A later report on a visit that has been erased must not bring it back.
    name: str | None = None
    person: str | None = None
    views: Sequence[bytes] = ()  # JPEG, best first; none to keep those that it has
    clear: bool = False
    signature: tuple[str, bytes] | None = None  # an embedding's space, and its float16 values


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


class History:
    def __init__(self, folder: Path | None) -> None:
        self.database = Database(folder)

    def write(self, reports: Sequence[Report]) -> None:
        self.database(lambda sql: list(map(partial(_write, sql), reports)))

    def find(
        self,
        since: float = -math.inf,
        until: float = math.inf,
        name: str | None = None,
        camera: str | None = None,
        *,
        ids: Collection[str] | None = None,
        limit: int = -1,
    ) -> list[Visit]:
        """Return the visits that began from `since` and before `until`, newest first. "stranger" is a name here."""

        def work(sql: Connection) -> list[Visit]:
            tests, values = ["arrived >= ? AND arrived < ?"], list[object]((since, until))
            if name is not None:
                spellings = [one for one in _names(sql) if name_key(one) == name_key(name)]
                tests.append(
                    f"({' OR '.join(['name = ?'] * len(spellings)) or 'name IS NULL AND ' + str(is_reserved(name))})"
                )
                values += spellings
            if camera is not None:
                tests.append("camera = ? COLLATE NOCASE")
                values.append(unicodedata.normalize("NFC", camera.encode(errors="replace").decode()).strip())
            if ids is not None:
                tests, values = [f"id IN ({','.join('?' * len(ids))})"], list(ids)
            query = f"SELECT {_COLUMNS} FROM visits WHERE {' AND '.join(tests)} ORDER BY arrived DESC LIMIT {limit:d}"
            return list(map(Visit._make, sql.execute(query, values)))

        return self.database(work)

    def views(self, number: int) -> list[bytes]:
        return self.database(lambda sql: views_of(sql, number))

    def last_seen(self) -> dict[str, tuple[float, str]]:
        query = "SELECT seen, camera FROM visits WHERE name = ? ORDER BY arrived DESC LIMIT 1"
        return self.database(lambda sql: {name: sql.execute(query, (name,)).fetchone() for name in _names(sql)})

    def tell(self, samples: Mapping[str, Sequence[str]]) -> None:
        """From now on each visit is whoever has the first of its samples that is still enrolled."""
        query = "UPDATE visits SET told = ? || coalesce(' ' || told, '') WHERE id = ?"
        self.database(lambda sql: sql.executemany(query, [(" ".join(ids), visit) for visit, ids in samples.items()]))

    def end_open_visits(self) -> None:
        """Close those that a killed run left. One that another process still has is opened again by its next report."""
        self.database(lambda sql: sql.execute("UPDATE visits SET is_open = 0 WHERE is_open"))

    def shift(self, ids: Collection[str], seconds: float) -> None:
        query = "UPDATE visits SET arrived = arrived + ?, seen = seen + ? WHERE id = ?"
        self.database(lambda sql: sql.executemany(query, [(seconds, seconds, id) for id in ids]))

    def expire(self, before_s: float) -> None:
        """A visit from a clock that was never set has no age, and goes when one that was written after it does."""
        last = "SELECT max(number) FROM visits WHERE arrived BETWEEN :plausible AND :before"
        query = f"DELETE FROM visits WHERE arrived < :before AND seen < :before AND number <= ({last})"
        self.database(lambda sql: sql.execute(query, {"plausible": PLAUSIBLE_S, "before": before_s}))
        for copy in self.database.damaged_copies():
            if PLAUSIBLE_S < copy.stat().st_mtime < before_s:
                copy.unlink()

    def shrink(self, max_bytes: float) -> None:
        """Drop the oldest visits until the rest fit. The file then reuses their room."""

        def work(sql: Connection) -> None:
            used = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            oldest = "DELETE FROM visits WHERE number IN (SELECT number FROM visits ORDER BY number LIMIT ?)"
            while (excess := sql.execute(used).fetchone()[0] - max_bytes) > 0:
                if not sql.execute(oldest, (1 + int(excess) // 100_000,)).rowcount:
                    return

        self.database(work)


def views_of(sql: Connection, number: int) -> list[bytes]:
    rows = sql.execute(
        "SELECT jpeg FROM views WHERE number BETWEEN ? AND ? ORDER BY number", (8 * number, 8 * number + 7)
    )
    return [jpeg for (jpeg,) in rows]


def _names(sql: Connection) -> list[str]:
    """Step from name to name in the index, where DISTINCT would read all of it."""
    names = [""]
    while row := sql.execute("SELECT name FROM visits WHERE name > ? ORDER BY name LIMIT 1", names[-1:]).fetchone():
        names.append(row[0])
    return names[1:]


def _write(sql: Connection, report: Report) -> None:
    if report.is_new:
        sql.execute(
            "INSERT OR IGNORE INTO visits (id, camera, track, arrived, seen, is_open, clear) "
            "VALUES (?, ?, ?, ?, 0, 1, 0)",
            (report.id, report.camera, report.track, report.arrived),
        )
    query = "UPDATE visits SET seen = arrived + ?, is_open = ?, recognised = ? WHERE id = ?"
    sql.execute(query, (report.seen - report.arrived, report.is_open, report.person, report.id))
    # Once a visit has been used, its views are the samples that a correction must move.
    if not (row := sql.execute("SELECT number FROM visits WHERE id = ? AND told IS NULL", (report.id,)).fetchone()):
        return
    (number,) = row
    sql.execute("UPDATE visits SET name = ?, person = ? WHERE number = ?", (report.name, report.person, number))
    if report.views and list(report.views) != views_of(sql, number):
        sql.execute("UPDATE visits SET clear = ? WHERE number = ?", (report.clear, number))
        sql.execute("DELETE FROM views WHERE number BETWEEN ? AND ?", (8 * number, 8 * number + 7))
        sql.executemany("INSERT INTO views VALUES (?, ?)", enumerate(report.views, 8 * number))
        sql.execute("DELETE FROM signatures WHERE number = ?", (number,))
        if report.signature:
            sql.execute("INSERT INTO signatures VALUES (?, ?, ?)", (number, *report.signature))
