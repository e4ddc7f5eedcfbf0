"""Time the papers' pipelines on one thread: a face on the device, and training at ORL's size and ten times it."""

import argparse
import multiprocessing
import resource
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facerun.classifiers import nn
from facerun.classifiers.gallery import Gallery
from facerun.sources.photos import list_photos, read_photo, visible_entries
from facerun.vision.align import ChipGeometry, resize_to_chip
from faces import DATA
from facetrain.data.photos import PhotoSet
from facetrain.pipelines import PIPELINES
from facetrain.reproduce.bench import Bench
from facetrain.training.train import train

PAPERS = [name for name, row in PIPELINES.items() if not row.pretrained]
LFW_FACE = (slice(70, 190), slice(65, 185))  # Its photos are centred on the face.


def device(data: Path, names: list[str]) -> None:
    bench = Bench(data, None, 0)
    print("ms from chip to distances, and for matching alone, with 40 people of 5 photos")
    for name in names:
        costs = (bench.costs("orl", row) for row in (PIPELINES[name], PIPELINES[name].as_in_paper()))
        default, paper = (f"{cost.face_ms:5.2f} {cost.match_ms:5.2f}" for cost in costs)
        print(f"{name:14} {default}   --paper {paper}", flush=True)


def gallery() -> None:
    rng = np.random.default_rng(0)
    rows, probe = rng.random((100_000, 200), np.float32), rng.random((1, 200), np.float32)
    large = Gallery.of([str(number // 5) for number in range(len(rows))], list(rows[:, None]))

    for metric in ("l2", "cosine"):
        # Turn about, so that both meet the same state of the machine.
        rivals = partial(nn.build(large, metric), [probe]), partial(np.dot, rows, probe[0])
        ours, product = np.median([[timeit.timeit(work, number=1) for work in rivals] for _ in range(100)], axis=0)
        print(f"nn + {metric} on 100,000 samples: {1000 * ours:.2f} ms, {ours / product:.2f} matrix-vector products")


@cache
def lfw_photos(data: Path, geometry: ChipGeometry, count: int) -> PhotoSet:
    """Return up to ten photos a person, those with the most first."""
    photos, albums = PhotoSet(geometry), [list(list_photos([person])) for person in visible_entries(data / "lfw")]
    for path in [path for album in sorted(albums, key=len, reverse=True) for path in album[:10]][:count]:
        photos.add(path.parent.name, path, resize_to_chip(read_photo(path).pixels[LFW_FACE], geometry))
    return photos


def train_once(name: str, photos: PhotoSet) -> str:
    one_thread()
    start = time.perf_counter()
    train(PIPELINES[name], photos)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{time.perf_counter() - start:6.1f} s {peak_mb:5.0f} MB"


def training(data: Path, names: list[str]) -> None:
    print("From chips to a calibrated model, and the peak memory of the process, for 400 and 4000 photos of LFW")
    # A new process each time, so that each has its own peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1) as pool:
        for name in names:
            sets = (lfw_photos(data, PIPELINES[name].geometry, count) for count in (400, 4000))
            print(f"{name:14}", *(pool.submit(train_once, name, photos).result() for photos in sets), flush=True)


def one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("device", "gallery", "training"))
    parser.add_argument("--pipelines", nargs="+", choices=PAPERS, default=PAPERS, metavar="NAME")
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    one_thread()
    if arguments.what == "gallery":
        gallery()
    else:
        (device if arguments.what == "device" else training)(arguments.data, arguments.pipelines)


if __name__ == "__main__":
    main()
