"""`facerun people`."""

from facerun.app.settings import Settings
from facerun.cli.console import counted, emit, warn
from facerun.people.changes import people, samples


def run(settings: Settings, name: str | None = None, stranger: bool = False) -> int:
    if name is not None or stranger:
        return _samples(settings, name)
    counts = people(settings.model)
    for name, photos in counts.items():
        emit({"name": name, "photos": photos}, f"{name}: {counted(photos, 'photo')}", as_json=settings.json)
    if not counts:
        warn("Nobody is enrolled. Add someone with 'facerun enroll NAME'.")
    return 0


def _samples(settings: Settings, name: str | None) -> int:
    for sample in (found := samples(settings.model, name)):
        when = f"{sample.added:%Y-%m-%d %H:%M}" if sample.added else "before crops were kept"
        whose = "" if name else f"  (stranger {sample.person})"
        emit(sample.to_json(), f"{sample.id}  {when}  {sample.source or ''}{whose}", as_json=settings.json)
    if not found:
        warn("Nobody is marked as a stranger.")
    return 0
