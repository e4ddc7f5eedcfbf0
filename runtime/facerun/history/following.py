"""Making the history agree with the model folder: renaming, correcting and forgetting reach it here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from facerun.core.arrays import Floats
from facerun.core.errors import FacerunError
from facerun.core.files import default_history_folder
from facerun.history.database import FILE, HistoryError
from facerun.history.store import History
from facerun.model.household import Household, read_household
from facerun.model.roster import Roster

MAX_COMPARED = 30  # of a forgotten person's own visits


@dataclass(frozen=True, slots=True)
class Before:
    """What was known of the people before a change, which is gone from the folder after it."""

    household: Household | None = None
    albums: Mapping[str, Floats] = field(default_factory=dict)  # signatures by name, if they were worked out in time


@contextmanager
def reaching(
    history: History | Path | None, folder: Path, *, may_forget: bool = False, patient: bool = False
) -> Iterator[None]:
    """Let the change that is made inside reach a history: by default the usual one, if there is any.

    If `patient`, a history that cannot be written is no error, since its keeper will try again.
    """
    if not isinstance(history, History):
        place = history or default_history_folder()
        history = History(place) if (place / FILE).exists() else None
    household = _read(folder) if history else None
    before = Before(household, _albums(household) if household and may_forget else {})
    try:
        yield
    finally:
        # Also after a refusal: "nobody is called that" may follow a forgetting that was cut short.
        if history and (after := _read(folder)):
            with suppress(*[HistoryError] * patient):
                follow(history, after.roster, before)


def _read(folder: Path) -> Household | None:
    with suppress(FacerunError):  # If there is no model, or a damaged one, the change says so.
        return read_household(folder)
    return None


def follow(history: History, roster: Roster, before: Before) -> None:
    was = before.household.roster if before.household else Roster()
    forgotten = {id for id in roster.removed if id not in roster.people}
    known = history.database(lambda sql: sql.execute("SELECT DISTINCT person, name FROM visits").fetchall())
    names = {name for person, name in (*known, *was.names.items()) if person in forgotten and name}
    if names:
        _erase(history, roster, forgotten, names, before)
    heirs = {entry.person: roster.samples[id].person for id, entry in was.samples.items() if id in roster.samples}

    def work(sql: Connection) -> None:
        for person, name in known:
            # Someone whose samples have all been moved is whoever has them now.
            namesake = next(iter(roster.called(name)), None) if name else None
            heir = person if person in roster.people else heirs.get(person, namesake)
            if heir and (heir, roster.names[heir] or None) != (person, name):
                query = "UPDATE visits SET person = ?, name = ? WHERE person IS ? AND name IS ? AND told IS NULL"
                sql.execute(query, (heir, roster.names[heir] or None, person, name))
        corrected = sql.execute("SELECT number, told, recognised, person, name FROM visits WHERE told IS NOT NULL")
        for number, told, recognised, *now in corrected.fetchall():
            ids = told.split()
            owner = next((roster.samples[id].person for id in ids if id in roster.samples), None)
            if not owner and not any(id in roster.removed for id in ids):
                continue  # They are another model's.
            person = owner or (recognised if recognised in roster.people else None)
            if not owner or [person, roster.names.get(person or "") or None] != now:
                query = "UPDATE visits SET person = ?, name = ?, told = ? WHERE number = ?"
                sql.execute(query, (person, roster.names.get(person or "") or None, owner and told, number))

    history.database(work)


def _erase(history: History, roster: Roster, forgotten: set[str], names: set[str], before: Before) -> None:
    """Erase their visits, and those on which they came as a stranger."""
    from facerun.history.faces import showing, signatures  # Most runs never need the screening's network.

    rows = history.database(lambda sql: sql.execute("SELECT number, person, name FROM visits").fetchall())
    theirs = {name: [number for number, person, one in rows if one == name and person in forgotten] for name in names}
    enrolled = before.albums or (_albums(before.household) if before.household else {})
    seen = (list(signatures(history, numbers[-MAX_COMPARED:]).values()) for numbers in theirs.values())
    albums = [enrolled[name] for name in names if name in enrolled] + [np.array(album) for album in seen if album]
    unnamed = [number for number, person, _ in rows if not roster.names.get(person) and person not in forgotten]
    marked = [number for number, person, name in rows if person in forgotten and not name]
    going = showing(history, albums, unnamed + marked) if albums else set()
    going.update(*theirs.values())
    history.database(lambda sql: sql.executemany("DELETE FROM visits WHERE number = ?", zip(going)))
    for copy in history.database.damaged_copies():
        copy.unlink()


def _albums(household: Household) -> Mapping[str, Floats]:
    from facerun.people.screening import Known

    return Known.of(household).albums
