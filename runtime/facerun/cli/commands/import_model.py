"""`facerun import`."""

from pathlib import Path

from facerun.app.settings import Settings
from facerun.cli.commands import people
from facerun.cli.console import warn
from facerun.household import import_model


def run(settings: Settings, source: Path, replace: bool) -> int:
    for note in import_model(
        settings.model, source, replace=replace, keep_crops=settings.keep_crops, history=settings.history
    ):
        warn(note)
    warn(f"Imported {source} into {settings.model}.")
    return people.run(settings)
