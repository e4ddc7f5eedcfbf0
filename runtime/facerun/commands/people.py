"""`facerun people`."""

from argparse import Namespace

from facerun.console import emit, warn
from facerun.household import people


def run(args: Namespace) -> int:
    counts = people(args.model)
    for name, photos in counts.items():
        emit({"name": name, "photos": photos}, f"{name}: {photos} photo{'' if photos == 1 else 's'}", as_json=args.json)
    if not counts:
        warn("Nobody is enrolled. Add someone with 'facerun enroll NAME'.")
    return 0
