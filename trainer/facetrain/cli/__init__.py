"""The `facetrain` command line. It only parses, so that --help and a missing extra need no heavy import."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from facerun.cli.console import exit_code
from facerun.core.errors import FacerunError
from facetrain.cli.parser import build_parser

_TRAIN_EXTRA = ("sklearn", "skl2onnx", "onnx", "matplotlib", "tqdm")


def main(argv: Sequence[str] | None = None) -> int:
    def run() -> int:
        arguments = build_parser().parse_args(argv)
        if missing := [module for module in _TRAIN_EXTRA if find_spec(module) is None]:
            raise FacerunError(
                f"Training needs the train extra (no {missing[0]}). In the checkout, run: pip install '.[train]'"
            )
        import_module(f"facetrain.cli.commands.{arguments.command}").run(arguments)
        return 0

    return exit_code("facetrain", run)
