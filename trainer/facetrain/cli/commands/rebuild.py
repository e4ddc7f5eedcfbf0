"""`facetrain rebuild`."""

from argparse import Namespace
from dataclasses import fields
from importlib.util import find_spec

from facerun.core.errors import FacerunError


def run(arguments: Namespace) -> None:
    if not find_spec("torch"):
        raise FacerunError("Rebuilding needs the networks extra. In the checkout, run: pip install '.[networks]'")
    from facetrain.shipped.rebuild import Rebuild, rebuild

    rebuild(Rebuild(**{field.name: getattr(arguments, field.name) for field in fields(Rebuild)}))
