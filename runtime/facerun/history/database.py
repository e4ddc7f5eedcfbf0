"""The history's file: its tables and version, and saving what can be read of a damaged one."""

import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from facerun.core.errors import FacerunError
from facerun.core.files import move

log = logging.getLogger(__name__)
Result = TypeVar("Result")
VERSION, FILE, DAMAGED = 1, "history.sqlite3", "damaged-*.sqlite3"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS visits (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, camera TEXT NOT NULL, track INTEGER NOT NULL,
    arrived REAL NOT NULL, seen REAL NOT NULL,  -- seconds since 1970
    is_open INTEGER NOT NULL,
    name TEXT, person TEXT,  -- who it was, as far as is known now
    recognised TEXT,  -- the person that recognition named
    told TEXT,  -- ids of the samples that were enrolled from it, latest first; their owner outranks recognition
    clear INTEGER NOT NULL  -- whether its views are fit to enrol
);
CREATE TABLE IF NOT EXISTS views (number INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);  -- 8 * the visit's number + rank
CREATE TABLE IF NOT EXISTS signatures (number INTEGER PRIMARY KEY, space TEXT NOT NULL, embedding BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_time ON visits (arrived);
CREATE INDEX IF NOT EXISTS by_name ON visits (name, arrived);
CREATE INDEX IF NOT EXISTS by_person ON visits (person, name);
CREATE INDEX IF NOT EXISTS corrected ON visits (number) WHERE told IS NOT NULL;
CREATE INDEX IF NOT EXISTS open ON visits (camera) WHERE is_open;
CREATE TRIGGER IF NOT EXISTS erase AFTER DELETE ON visits BEGIN
    DELETE FROM views WHERE number BETWEEN 8 * old.number AND 8 * old.number + 7;
    DELETE FROM signatures WHERE number = old.number;
END;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_MAX_GAP = 200_000  # row numbers in a row that a salvage tries in vain


class HistoryError(FacerunError):
    def __init__(self, message: str, *, is_lasting: bool = False) -> None:
        super().__init__(message)
        self.is_lasting = is_lasting


class Database:
    """Each piece of work opens the file anew, so processes can share it, and no journal outlives a write."""

    def __init__(self, folder: Path | None) -> None:
        """Without a folder it is in memory."""
        self.path, self._turn = folder and folder / FILE, threading.RLock()
        self._in_memory = None if folder else _prepared(sqlite3.connect(":memory:", check_same_thread=False))

    def __call__(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do the work as one transaction, after a repair if that is needed."""
        if self._in_memory:
            with self._turn, self._in_memory:
                return work(self._in_memory)
        assert self.path
        try:
            try:
                return _on_file(self.path, work)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                _repair(self.path)
                return _on_file(self.path, work)
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise HistoryError(
                f"Cannot use the history in {self.path.parent}: {cause}. Free some space or check its permissions.",
                is_lasting=not os.access(
                    next(at for at in (self.path, *self.path.parents) if os.path.lexists(at)), os.W_OK
                ),
            ) from error

    def damaged_copies(self) -> list[Path]:
        return list(self.path.parent.glob(DAMAGED)) if self.path else []


def _on_file(path: Path, work: Callable[[sqlite3.Connection], Result]) -> Result:
    if not path.exists():
        for folder in reversed([folder for folder in path.parents if not folder.exists()]):
            folder.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)  # SQLite gives its journal the same mode.
    with closing(sqlite3.connect(path, timeout=20, isolation_level="IMMEDIATE")) as connection, connection:
        return work(_prepared(connection))


def _prepared(connection: sqlite3.Connection) -> sqlite3.Connection:
    # What is deleted is overwritten, and no face goes to a temporary file.
    connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise HistoryError(
            f"The history has version {version}, from a later release. Upgrade facerun.", is_lasting=True
        )
    if version < VERSION:
        connection.executescript(_SCHEMA)
    return connection


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith(
        ("Could not decode", "no such")
    )


def _repair(path: Path) -> None:
    """Copy each row that can be read into a new file. The old one is set aside, for whoever can do better."""
    from filelock import FileLock

    identity, draft = path.stat().st_ino, path.with_name("repaired.sqlite3")
    with FileLock(path.with_name(".lock"), mode=0o600):
        if path.stat().st_ino != identity:  # Another thread or process has just done it.
            return
        for left_over in path.parent.glob(f"{draft.name}*"):
            left_over.unlink()

        def copy(new: sqlite3.Connection) -> int:
            for table in ("visits", "views", "signatures"):
                for row in _readable_rows(path, table):
                    with suppress(sqlite3.IntegrityError):
                        new.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
            new.execute("DELETE FROM visits WHERE typeof(arrived) != 'real' OR typeof(seen) != 'real'")
            new.execute("DELETE FROM views WHERE number / 8 NOT IN (SELECT number FROM visits)")
            new.execute("DELETE FROM signatures WHERE number NOT IN (SELECT number FROM visits)")
            return new.execute("SELECT count(*) FROM visits").fetchone()[0]

        saved, aside = _on_file(draft, copy), path.with_name(DAMAGED.replace("*", os.urandom(4).hex()))
        with suppress(OSError):  # Not every file system has links.
            aside.hardlink_to(path)
        move(draft, path)
    log.warning("%s was damaged. %d visits could be read, and are kept; the old file is %s.", path, saved, aside.name)


def _readable_rows(path: Path, table: str) -> Iterator[tuple[Any, ...]]:
    with closing(sqlite3.connect(path)) as old:
        old.text_factory = lambda text: text.decode(errors="replace")
        try:
            old.execute("PRAGMA writable_schema = ON")  # This lets a file be read that is cut short.
            old.execute(f"EXPLAIN SELECT * FROM {table}")
        except sqlite3.DatabaseError:
            return
        number = failures = 0
        while failures < _MAX_GAP:
            number, failures = number + 1, failures + 1
            # One at a time: a cursor reads ahead, and would lose the last row before the damage.
            with suppress(sqlite3.DatabaseError):
                query = f"SELECT * FROM {table} WHERE number >= ? ORDER BY number LIMIT 1"
                if not (row := old.execute(query, (number,)).fetchone()):
                    return
                number, failures = max(number, row[0]), 0
                yield row
