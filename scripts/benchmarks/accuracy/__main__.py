"""Who gets named, by each pipeline on the same splits. The data sets are those of exported/README.md."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import photos, visits
from benchmarks.accuracy.systems import System
from benchmarks.tables import row, table
from facerun.pretrained.bases import base_model

PROTOCOLS: dict[str, Callable[[], photos.Rows]] = {
    "album": photos.album,
    "lfw": partial(photos.album, "lfw"),
    "turned": photos.turned,
    "camera": photos.one_camera,
    "alike": photos.alike,
    "groups": photos.groups,
    "relatives": photos.relatives,
    "ageing": photos.ageing,
    "light": photos.light,
    "visits": visits.swaying,
    "footage": visits.footage,
}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/measure accuracy", description=__doc__)
    parser.add_argument("--protocols", nargs="+", choices=PROTOCOLS, default=list(PROTOCOLS))
    parser.add_argument("--shipped", nargs="*", choices=("distilled", "fusion"), default=["distilled", "fusion"])
    parser.add_argument("--resnet", type=Path, help="dlib's weights, to measure resnet too")
    parser.add_argument("--onnx", type=Path, help="an ONNX embedder, such as the teacher, to measure too")
    arguments = parser.parse_args()
    weights = dict.fromkeys(arguments.shipped) | {
        name: path for name in ("resnet", "onnx") if (path := vars(arguments)[name])
    }
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        systems = [System(base_model(name, weights=path)) for name, path in weights.items()]
        table("In per cent; see docs/accuracy.md", "", *weights)
        for protocol in arguments.protocols:
            for what, figure in PROTOCOLS[protocol]():
                row(what, *map(figure, systems))


main()
