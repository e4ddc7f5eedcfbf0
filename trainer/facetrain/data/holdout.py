"""The one split that keeps people and photos out of the shipped models' training."""

import zlib

FOLDS = 5


def fold_of(name: str) -> int:
    """Return the fold, 0 to 4, of a person's name or a scene's file name. Fold 0 is for reporting."""
    return zlib.crc32(name.encode()) % FOLDS
