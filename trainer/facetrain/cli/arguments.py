"""Arguments that several commands take."""

import os
import re
from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.model.folder import DATA_FILES, MANIFEST, has_model
from facetrain.training.choices import Choices


def choices_of(arguments: Namespace) -> Choices:
    return Choices(**{field.name: getattr(arguments, field.name) for field in fields(Choices)})


def check_target(path: Path | None, mark: bytes = b"<title>(Face recognition pipelines|.*papers)") -> None:
    """Refuse, before the slow work, a file that cannot or must not be written. Ours hold `mark` near the start."""
    if path is None:
        return
    if path.exists() and not path.is_file():
        raise FacerunError(f"{path} is not a plain file. Give the name of a file to write.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FacerunError(
            f"Cannot write {path}: its folder is missing or read-only. Create it, or choose another place."
        )
    if has_model(path.parent) and path.name in (MANIFEST, *DATA_FILES):
        raise FacerunError(f"{path} is part of a model, so it is left alone. Choose another name.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if not re.search(mark, file.read(1000)):
                raise FacerunError(f"{path} exists and is not one of these, so it is left alone. Choose another name.")
