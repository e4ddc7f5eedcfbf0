"""`facerun move`."""

from facerun.app.settings import Settings
from facerun.cli.console import emit
from facerun.household import move


def run(settings: Settings, ids: list[str], name: str | None) -> int:
    name = move(settings.model, ids, name, history=settings.history)
    emit({"moved": ids, "name": name}, f"Moved to {name or 'a stranger'}.", as_json=settings.json)
    return 0
