"""`facerun backup`."""

from pathlib import Path

from facerun.app.settings import Settings
from facerun.cli.console import counted, emit
from facerun.people.backup import backup
from facerun.people.changes import people


def run(settings: Settings, file: Path) -> int:
    backup(settings.model, file)
    count = len(people(settings.model))
    readable = f"Saved {counted(count, 'person', 'people')} in {file}. It holds their faces, so keep it private."
    emit({"backup": str(file), "people": count}, readable, as_json=settings.json)
    return 0
