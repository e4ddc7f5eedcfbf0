"""Listing, correcting, forgetting and keeping people from a program."""

from facerun.people.backup import backup
from facerun.people.changes import StoredSample, forget, move, people, rename, samples
from facerun.people.merging import import_model
from facerun.people.upgrading import upgrade

__all__ = ["StoredSample", "backup", "forget", "import_model", "move", "people", "rename", "samples", "upgrade"]
