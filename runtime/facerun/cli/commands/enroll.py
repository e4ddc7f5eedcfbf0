"""`facerun enroll`."""

from facerun.app.settings import Settings
from facerun.app.sources import open_frames
from facerun.cli.console import emit, warn
from facerun.people.enrolment import Enrolment, enroll_frames, enroll_photos
from facerun.people.names import clean_name
from facerun.sources.photos import list_photos

_CAMERA_SECONDS = 6


def run(settings: Settings, name: str | None) -> int:
    enrolment = _enroll(settings, None if name is None else clean_name(name))
    for source, reason in enrolment.skipped:
        warn(f"Skipped {source}: {reason}")
    for warning in enrolment.warnings:
        warn(warning)
    count = f"{enrolment.added} {'photo' if settings.images else 'view'}{'' if enrolment.added == 1 else 's'}"
    record = {"name": enrolment.name, "added": enrolment.added, "skipped": len(enrolment.skipped)}
    emit(record, f"Added {count} of {enrolment.name or 'a stranger'}.", as_json=settings.json)
    return 0


def _enroll(settings: Settings, name: str | None) -> Enrolment:
    if settings.images:
        return enroll_photos(settings.model, name, list_photos(settings.images), cropped=settings.cropped)
    with open_frames(settings, camera_seconds=_CAMERA_SECONDS) as frames:
        if settings.camera:
            warn(f"Look at the camera for {_CAMERA_SECONDS} seconds, alone, and turn your head a little each way.")
        return enroll_frames(settings.model, name, ((frame.bgr(), frame.time_s) for frame in frames))
