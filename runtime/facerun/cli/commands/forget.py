"""`facerun forget`."""

from facerun.app.settings import Settings
from facerun.cli.console import counted, emit
from facerun.household import forget


def run(settings: Settings, name: str | None, sample: list[str] | None, force: bool) -> int:
    name = forget(settings.model, name, sample, force=force, history=settings.history)
    who = name or "the strangers"
    if sample:
        emit(
            {"name": name, "removed": sample},
            f"Removed {counted(len(sample), 'sample')} of {who}.",
            as_json=settings.json,
        )
    else:
        emit({"forgotten": name}, f"Forgot {who}.", as_json=settings.json)
    return 0
