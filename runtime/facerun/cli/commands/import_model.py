"""`facerun import`."""

from pathlib import Path

from facerun.app.settings import Settings
from facerun.cli.commands import people
from facerun.cli.console import warn
from facerun.people.household import import_model


def run(settings: Settings, folder: Path, replace: bool) -> int:
    for note in import_model(settings.model, folder, replace=replace):
        warn(note)
    warn(f"Imported {folder} into {settings.model}.")
    return people.run(settings)
