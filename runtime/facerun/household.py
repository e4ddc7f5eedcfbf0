"""Listing, correcting, forgetting and keeping people from a program.

Changes also reach the visits in the folder `history`, by default the one that the commands use.
"""

from collections.abc import Iterable
from pathlib import Path

from facerun.history.following import reaching
from facerun.people import changes, merging
from facerun.people.backup import backup
from facerun.people.changes import StoredSample, people, samples
from facerun.people.upgrading import upgrade

__all__ = ["StoredSample", "backup", "forget", "import_model", "move", "people", "rename", "samples", "upgrade"]


def rename(folder: Path, old: str, new: str, *, merge: bool = False, history: Path | None = None) -> str:
    """Return the name as it is stored. With `merge`, someone who has it already and `old` become one person."""
    with reaching(history, folder):
        return changes.rename(folder, old, new, merge=merge)


def move(folder: Path, ids: Iterable[str], name: str | None, *, history: Path | None = None) -> str | None:
    """Give samples, or all those of a person's id, to a new or known name, which is returned. None is a stranger."""
    with reaching(history, folder):
        return changes.move(folder, ids, name)


def forget(
    folder: Path,
    name: str | None,
    samples: Iterable[str] | None = None,
    *,
    force: bool = False,
    history: Path | None = None,
) -> str | None:
    """Erase a person, or only some of their samples, and return their name. None stands for the marked strangers."""
    with reaching(history, folder, may_forget=True):
        return changes.forget(folder, name, samples, force=force)


def import_model(
    folder: Path, source: Path, *, replace: bool = False, keep_crops: bool = True, history: Path | None = None
) -> list[str]:
    """Merge a model folder or a backup into `folder`, or with `replace` put it in its place. Return notes."""
    with reaching(history, folder, may_forget=True):
        return merging.import_model(folder, source, replace=replace, keep_crops=keep_crops)
