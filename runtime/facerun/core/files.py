"""Where files go, and writing them so that a power cut leaves the old content or the new. Imports nothing heavy."""

import os
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path


def data_folder() -> Path:
    from platformdirs import unix, windows  # Not macOS's own rule: models there are under ~/.local/share too.

    return (windows.Windows if os.name == "nt" else unix.Unix)("facerun", appauthor=False).user_data_path


def default_model_folder() -> Path:
    return Path(chosen).expanduser() if (chosen := os.environ.get("FACERUN_MODEL")) else data_folder() / "model"


def default_history_folder() -> Path:
    return data_folder() / "history"


def create_beside(path: Path) -> FileIO:
    """Open a new file for the owner alone. If the name is taken, it gets a number: door.mp4, door-2.mp4 and so on."""
    for number in count(1):
        with suppress(FileExistsError):
            return FileIO(path.with_stem(f"{path.stem}-{number}") if number > 1 else path, "x", opener=_private)
    raise AssertionError


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def write_atomically(path: Path, data: bytes) -> None:
    """Write all or nothing, synced, and for the owner alone: faces and embeddings are biometric data."""
    draft = path.with_name(f".facerun-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=_private) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Rename within a folder, for good."""
    source.replace(target)
    if os.name == "posix":  # Windows cannot open a folder, and journals renames itself.
        handle = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def remove_drafts(folder: Path) -> None:
    """Remove what killed writers left. Only for a folder in which nobody else is writing."""
    for draft in folder.glob(".facerun-*"):
        draft.unlink()
