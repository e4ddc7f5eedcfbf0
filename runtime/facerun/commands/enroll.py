"""`facerun enroll`."""

from argparse import Namespace

from facerun.console import emit, warn
from facerun.enrolment import Enrolment, enroll_frames, enroll_photos
from facerun.names import clean_name
from facerun.sources.photos import list_photos
from facerun.sources.video import open_frames

_CAMERA_SECONDS = 6


def run(args: Namespace) -> int:
    enrolment = _enroll(args, None if args.stranger else clean_name(args.name))
    for source, reason in enrolment.skipped:
        warn(f"Skipped {source}: {reason}")
    for warning in enrolment.warnings:
        warn(warning)
    count = f"{enrolment.added} {'photo' if args.images else 'view'}{'' if enrolment.added == 1 else 's'}"
    record = {"name": enrolment.name, "added": enrolment.added, "skipped": len(enrolment.skipped)}
    emit(record, f"Added {count} of {enrolment.name or 'a stranger'}.", as_json=args.json)
    return 0


def _enroll(args: Namespace, name: str | None) -> Enrolment:
    if args.images:
        return enroll_photos(args.model, name, list_photos(args.images), cropped=args.cropped)
    with open_frames(args, camera_seconds=_CAMERA_SECONDS) as frames:
        if args.camera:
            warn(f"Look at the camera for {_CAMERA_SECONDS} seconds, alone, and turn your head a little each way.")
        return enroll_frames(args.model, name, ((frame.bgr(), frame.time_s) for frame in frames))
