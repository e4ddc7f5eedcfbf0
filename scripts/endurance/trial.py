"""What a trial starts from, and what it reports."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Setting:
    folder: Path  # empty, for this trial alone
    model: Path  # ORL's s1, s2 and s3; the trial may change it
    orl: Path
    short: bool


@dataclass(frozen=True, slots=True)
class Finding:
    what: str
    measured: str
    target: str
    met: bool
