"""People's names. They are only ever text: no name becomes part of a path."""

import unicodedata

from facerun.core.errors import FacerunError

LONGEST_NAME = 255
_DIRECTION_CONTROLS = {*range(0x202A, 0x202F), *range(0x2066, 0x206A)}
# What shows nothing without being in Unicode's format category: joiners, fillers and variation selectors.
_BLANK = {0x34F, 0x115F, 0x1160, 0x2800, 0x3164, 0xFFA0, *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)}
_RESERVED = {"stranger", "strangers", "astranger", "unknown"}


def clean_name(name: str) -> str:
    """Return the spelling that is stored: composed Unicode, with single spaces."""
    if any(unicodedata.category(letter) in ("Cc", "Cs") or ord(letter) in _DIRECTION_CONTROLS for letter in name):
        raise FacerunError(f"The name {name!a} holds control characters or invalid text. Use plain text.")
    name = " ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split())
    if not _visible(name):
        raise FacerunError("The name is empty. Give the person a name.")
    if len(name) > LONGEST_NAME:
        raise FacerunError(f"The name is longer than {LONGEST_NAME} characters. Use a shorter one.")
    return name


def name_key(name: str) -> str:
    """Return what two spellings of one name share, whatever their case, spacing, Unicode form and invisible marks."""
    return unicodedata.normalize("NFKC", _visible(unicodedata.normalize("NFKC", name)).casefold()) or name


def is_reserved(name: str) -> bool:
    """Whether facerun, or a program that it talks to, uses this word for a face with no name."""
    return name_key(name) in _RESERVED


def _visible(name: str) -> str:
    return "".join(c for c in name if not (c.isspace() or unicodedata.category(c) == "Cf" or ord(c) in _BLANK))
