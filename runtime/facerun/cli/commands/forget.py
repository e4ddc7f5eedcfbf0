"""`facerun forget`."""

from facerun.app.settings import Settings
from facerun.cli.console import emit
from facerun.people.household import forget
from facerun.people.names import clean_name


def run(settings: Settings, name: str | None) -> int:
    name = None if name is None else clean_name(name)
    forget(settings.model, name)
    emit({"forgotten": name}, f"Forgot {name or 'the strangers'}.", as_json=settings.json)
    return 0
