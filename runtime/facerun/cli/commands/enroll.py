"""`facerun enroll`."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from facerun.app.settings import Settings
from facerun.app.sources import open_frames
from facerun.cli.console import counted, emit, warn
from facerun.people.enrolment import Enrolment, Fate, RefusedError, enroll_frames, enroll_photos
from facerun.sources.photos import list_photos

_CAMERA_SECONDS = 6


def run(settings: Settings, name: str | None, force: bool) -> int:
    try:
        enrolment = _enroll(settings, name, force=force, keep_crops=settings.keep_crops, min_face=settings.min_face)
    except RefusedError as refusal:
        _tell(refusal.fates if refusal.forcible and settings.images else ())
        raise
    _tell(enrolment.fates)
    for warning in enrolment.warnings:
        warn(warning)
    count = counted(enrolment.added, "photo" if settings.images else "view")
    record = {"name": enrolment.name, "added": enrolment.added, "skipped": len(enrolment.skipped)}
    emit(record, f"Added {count} of {enrolment.name or 'a stranger'}.", as_json=settings.json)
    return 0


def _tell(fates: Sequence[Fate]) -> None:
    for fate in fates:
        if fate.reason:
            warn(f"Skipped {fate.source}: {fate.reason}")


def _enroll(settings: Settings, name: str | None, **options: Any) -> Enrolment:
    if settings.images:
        return enroll_photos(settings.model, name, list_photos(settings.images), cropped=settings.cropped, **options)
    with open_frames(settings, camera_seconds=_CAMERA_SECONDS) as frames:
        if settings.camera:
            warn(f"Look at the camera for {_CAMERA_SECONDS} seconds, alone, and turn your head a little each way.")
        # A URL may hold a password.
        source = PurePath(settings.video).name if settings.video and "://" not in settings.video else "camera"
        return enroll_frames(
            settings.model, name, ((one.bgr(), one.time_s) for one in frames), source=source, **options
        )
