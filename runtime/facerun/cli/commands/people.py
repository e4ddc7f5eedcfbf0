"""`facerun people`."""

from facerun.app.settings import Settings
from facerun.cli.console import emit, warn
from facerun.people.household import people


def run(settings: Settings) -> int:
    counts = people(settings.model)
    for name, photos in counts.items():
        emit(
            {"name": name, "photos": photos},
            f"{name}: {photos} photo{'' if photos == 1 else 's'}",
            as_json=settings.json,
        )
    if not counts:
        warn("Nobody is enrolled. Add someone with 'facerun enroll NAME'.")
    return 0
