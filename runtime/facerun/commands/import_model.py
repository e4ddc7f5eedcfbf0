"""`facerun import`."""

from argparse import Namespace

from facerun.commands import people
from facerun.console import warn
from facerun.household import import_model


def run(args: Namespace) -> int:
    for note in import_model(args.model, args.folder, replace=args.replace):
        warn(note)
    warn(f"Imported {args.folder} into {args.model}.")
    return people.run(args)
