"""`facerun forget`."""

from argparse import Namespace

from facerun.console import emit
from facerun.household import forget
from facerun.names import clean_name


def run(args: Namespace) -> int:
    name = None if args.stranger else clean_name(args.name)
    forget(args.model, name)
    emit({"forgotten": name}, f"Forgot {name or 'the strangers'}.", as_json=args.json)
    return 0
