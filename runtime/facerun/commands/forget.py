"""`facerun forget`."""

from argparse import Namespace

from facerun.console import emit
from facerun.household import forget
from facerun.names import clean_name


def run(args: Namespace) -> int:
    name = clean_name(args.name)
    forget(args.model, name)
    emit({"forgotten": name}, f"Forgot {name}.", as_json=args.json)
    return 0
