"""`facerun upgrade`."""

from pathlib import Path

from facerun.app.settings import Settings
from facerun.cli.console import counted, emit, warn
from facerun.model.model import DEFAULT_PIPELINE
from facerun.people.changes import people
from facerun.people.upgrading import upgrade


def run(settings: Settings, pipeline: str | None, weights: Path | None, force: bool) -> int:
    pipeline = pipeline or DEFAULT_PIPELINE
    for note in upgrade(settings.model, pipeline, weights, force=force):
        warn(note)
    count = len(people(settings.model))
    readable = f"{settings.model} now runs {pipeline}, with {counted(count, 'person', 'people')}."
    emit({"pipeline": pipeline, "people": count}, readable, as_json=settings.json)
    return 0
