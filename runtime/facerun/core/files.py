"""Where files go, and writing them so that a power cut leaves the old content or the new. Imports nothing heavy."""

import os
from pathlib import Path


def default_model_folder() -> Path:
    if chosen := os.environ.get("FACERUN_MODEL"):
        return Path(chosen).expanduser()
    from platformdirs import unix, windows  # Not macOS's own rule: models there are under ~/.local/share too.

    return (windows.Windows if os.name == "nt" else unix.Unix)("facerun", appauthor=False).user_data_path / "model"


def write_atomically(path: Path, data: bytes) -> None:
    """Write all or nothing, synced, and for the owner alone: faces and embeddings are biometric data."""
    draft = path.with_name(f".facerun-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=lambda file, flags: os.open(file, flags, 0o600)) as file:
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
