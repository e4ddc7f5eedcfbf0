"""`facerun visits`."""

import math
import sys
from collections.abc import Mapping
from typing import Any

from facerun.app.settings import Settings
from facerun.cli.console import counted, line_of, warn
from facerun.core.errors import UsageError
from facerun.core.files import default_history_folder
from facerun.history import sheets
from facerun.history.database import FILE
from facerun.history.store import History
from facerun.history.times import parse_time


def run(
    settings: Settings,
    since: str | None,
    until: str | None,
    person: str | None,
    seen_by: str | None,
    csv: bool,
    by_day: bool,
) -> int:
    start = -math.inf if since is None else parse_time(since)
    end = math.inf if until is None else parse_time(until, is_end=True)
    if end < start:
        raise UsageError("--until is before --since. Swap them.")
    folder = settings.history or default_history_folder()
    visits = History(folder).find(start, end, person, seen_by)[::-1] if (folder / FILE).exists() else []
    rows = sheets.by_day(visits) if by_day else [visit.to_json() for visit in visits]
    if csv:
        sys.stdout.buffer.write(sheets.to_csv(rows, sheets.DAY_COLUMNS if by_day else sheets.VISIT_COLUMNS).encode())
    else:
        as_json = settings.json or not sys.stdout.isatty()
        sys.stdout.writelines(line_of(row, "" if as_json else _readable(row), as_json=as_json) + "\n" for row in rows)
    sys.stdout.flush()
    if not rows:
        warn("No visit fits." if (folder / FILE).exists() else f"There is no history in {folder} yet.")
    return 0


def _readable(row: Mapping[str, Any]) -> str:
    arrived, left = row["arrived"], row["left"][11:19] if row["left"] else "now     "
    about = counted(row["visits"], "visit") if "visits" in row else row["camera"]
    return f"{arrived[:10]}  {arrived[11:19]} to {left}  {row['name'] or 'a stranger'} ({about})"
