"""`facerun rename`."""

from facerun.app.settings import Settings
from facerun.cli.console import emit
from facerun.household import rename


def run(settings: Settings, old: str, new: str, merge: bool) -> int:
    name = rename(settings.model, old, new, merge=merge, history=settings.history)
    emit({"renamed": old, "name": name}, f"{old} is now {name}.", as_json=settings.json)
    return 0
