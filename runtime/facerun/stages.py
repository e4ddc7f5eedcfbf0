"""Finding a feature or a classifier by the name that a recipe gives."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from facerun.errors import FacerunError


def builder(package: str, name: str) -> Any:
    """Return the `build` of the module `name` in `package`; only the stages in use are ever imported."""
    if not name.isidentifier() or find_spec(f"{package}.{name}") is None:
        raise FacerunError(f"This release has no stage called {name!r}. Upgrade facerun, or train the model again.")
    return import_module(f"{package}.{name}").build
