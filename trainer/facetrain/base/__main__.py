"""Rebuild the shipped base models: python -m facetrain.base DATA exported [--weights RESNET.dat]"""

import argparse
from pathlib import Path

from facerun import nobody
from facerun.console import exit_code
from facerun.household import store
from facerun.model.folder import LOCK
from facetrain.base.build import fusion_base, resnet_base, save_nobody


def rebuild(data: Path, out: Path, weights: Path | None) -> int:
    for model in (fusion_base(data), *([resnet_base(data, weights)] if weights else [])):
        folder = out / model.recipe.pipeline
        store(folder, model, replace=True)
        (folder / LOCK).unlink(missing_ok=True)
        for path in (folder, *folder.iterdir()):  # Nobody is in these, and every user must read them.
            path.chmod(0o755 if path.is_dir() else 0o644)
    save_nobody(data, out / nobody.FILE)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m facetrain.base", description=__doc__)
    parser.add_argument("data", type=Path, help="folder with lfw/ and orl/")
    parser.add_argument("out", type=Path)
    parser.add_argument("--weights", type=Path, help="dlib's ResNet, to rebuild its statistics too")
    args = parser.parse_args()
    raise SystemExit(exit_code(parser.prog, lambda: rebuild(args.data, args.out, args.weights)))
