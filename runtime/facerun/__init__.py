"""Face recognition for small devices. Start with `Recognizer.load`."""

from typing import TYPE_CHECKING, Any

from facerun.core.errors import FacerunError

if TYPE_CHECKING:
    from facerun.core.results import Event, Face
    from facerun.recognizer import Recognizer

__all__ = ["Event", "Face", "FacerunError", "Recognizer"]


def __getattr__(name: str) -> Any:
    # NumPy and OpenCV load on first use, so that --help answers at once.
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'facerun' has no attribute {name!r}")
    return getattr(import_module("facerun.recognizer" if name == "Recognizer" else "facerun.core.results"), name)
