"""Times as people type them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from facerun.core.errors import UsageError

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y")
_WORDED = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_CLOCK = re.compile(r"(?:^|\s+)(?:at )?(\d{1,2})(?::(\d\d)(?::(\d\d))? ?([ap]m)?| ?([ap]m))$")
_AGO = re.compile(r"(\d{1,5}) ?(m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?")


def parse_time(text: str, *, is_end: bool = False, now: datetime | None = None) -> float:
    """Return seconds since 1970. Times are local unless they say otherwise. As an end, a day counts whole."""
    now = now or datetime.now()
    typed = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text)).strip()
    words = " ".join(typed.lower().replace(",", " ").split())
    with suppress(ValueError, OverflowError, OSError):
        if words == "now":
            return now.timestamp()
        if ago := _AGO.fullmatch(words):
            return now.timestamp() - int(ago[1]) * {"m": 60, "h": 3600, "d": 86400, "w": 604800}[ago[2][0]]
        if re.match(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.]*(z| ?[+-][\d:]+)?$", words):
            return datetime.fromisoformat(words.upper()).timestamp()
        clock = _CLOCK.search(words)
        if day := _day(words[: clock.start()] if clock else words, now.date(), bool(clock)):
            if not clock:
                return datetime.combine(day + timedelta(is_end), time()).timestamp()
            hour, half = int(clock[1]), clock[4] or clock[5]
            hour = hour % 12 + 12 * (half == "pm") if half and hour <= 12 else hour
            return datetime.combine(day, time(hour, int(clock[2] or 0), int(clock[3] or 0))).timestamp()
    raise UsageError(
        f"Cannot read the time {text[:60]!r}. Give a date such as 2027-01-02, '2027-01-02 18:00' or yesterday."
    )


def _day(words: str, today: date, has_clock: bool) -> date | None:
    if words in ("today", "yesterday") or (has_clock and not words):
        return today - timedelta(words == "yesterday")
    if words in _WEEKDAYS:
        return today - timedelta((today.weekday() - _WEEKDAYS.index(words)) % 7)
    readings = set()
    for pattern in (*_DATES, *_WORDED):
        with suppress(ValueError):
            readings.add(datetime.strptime(words, pattern).date())
    if len(readings) > 1:
        raise UsageError(f"{words} may be {' or '.join(sorted(map(str, readings)))}. Write it in that form.")
    return next(iter(readings), None)
