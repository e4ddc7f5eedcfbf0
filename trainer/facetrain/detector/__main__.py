"""Rebuild the shipped detector: python -m facetrain.detector DATA exported"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import torch

from facerun.network import load_network
from facerun.vision.finder import SMALLEST, propose
from facetrain.detector.finder import train_finder
from facetrain.detector.photos import TrainingSet
from facetrain.detector.refiner import train_refiner

FINDER_STEPS, DRAFT_STEPS, REFINER_STEPS = 36_000, 1_500, 30_000


def _start(data: Path) -> TrainingSet:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    return TrainingSet(data)


def build_finder(data: Path, out: Path) -> None:
    train_finder(_start(data), FINDER_STEPS, out / "finder.onnx")


def build_refiner(data: Path, out: Path) -> None:
    """A barely trained finder makes many varied mistakes, which is what the refiner learns from."""
    photos = _start(data)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "draft.onnx")
        train_finder(photos, DRAFT_STEPS, path)
        draft = load_network(path.read_bytes())
    proposals = [
        (photo, pose)
        for photo in dict.fromkeys(photos.scenes)
        for min_face in (SMALLEST, 1.6 * SMALLEST)
        for _, pose in propose(draft, photo.grey, min_face, low_logit=-2.0)[:25]
    ]
    train_refiner(photos, REFINER_STEPS, out / "refiner.onnx", proposals)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m facetrain.detector", description=__doc__)
    parser.add_argument("data", type=Path, help="folder with faces.csv, lfw/ and scenes/")
    parser.add_argument("out", type=Path, help="folder for finder.onnx and refiner.onnx")
    args = parser.parse_args()
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(build, args.data, args.out) for build in (build_finder, build_refiner)]:
            job.result()


if __name__ == "__main__":
    main()
