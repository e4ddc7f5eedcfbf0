"""People's names. They are only ever text: no name becomes part of a path."""

import unicodedata

from facerun.core.errors import FacerunError

LONGEST_NAME = 255
_DIRECTION_CONTROLS = {*range(0x202A, 0x202F), *range(0x2066, 0x206A)}


def clean_name(name: str) -> str:
    """Return the one spelling that is stored: composed Unicode, with single spaces."""
    if any(unicodedata.category(letter) in ("Cc", "Cs") or ord(letter) in _DIRECTION_CONTROLS for letter in name):
        raise FacerunError(f"The name {name!a} holds control characters or invalid text. Use plain text.")
    name = " ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split())
    if not any(unicodedata.category(letter) != "Cf" for letter in name):
        raise FacerunError("The name is empty. Give the person a name.")
    if len(name) > LONGEST_NAME:
        raise FacerunError(f"The name is longer than {LONGEST_NAME} characters. Use a shorter one.")
    return name
