"""How many members and strangers the papers' pipelines name at the threshold that `facetrain train` gives them.

Households are drawn at random from a set of photos. Their other photos test as members, and everyone else's as
strangers from the same camera.
"""

import argparse
from pathlib import Path

import numpy as np

from facerun.arrays import Indices
from facetrain import calibrate
from facetrain.evaluate.run import Faces
from facetrain.evaluate.splits import random_splits
from facetrain.fitting import distances, fit, nearest
from facetrain.photos import load_people
from facetrain.pipelines import PIPELINES, Pipeline
from facetrain.samples import Samples, extract


def household(pipeline: Pipeline, samples: Samples, labels: Indices, size: int, photos: int, seed: int) -> list[float]:
    """Return the shares of members and of strangers who are named."""
    split = random_splits(labels, photos, 1, seed)[0]
    members = np.sort(np.random.default_rng(seed).choice(np.unique(labels[split.test]), size, replace=False))
    known = np.isin(labels, members)
    train, numbers = split.train[known[split.train]], np.searchsorted(members, labels)
    own = samples.only(train)
    threshold = calibrate.threshold(calibrate.held_out_people(pipeline, own, numbers[train]), 0.01)
    probes = np.setdiff1d(np.arange(len(labels)), train)
    table = distances(pipeline, fit(pipeline, samples, train, numbers[train]), probes, size)
    named, right = table.min(axis=1) < threshold, nearest(table) == numbers[probes]
    return [float((named & right)[known[probes]].mean()), float(named[~known[probes]].mean())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("pipelines", nargs="+", choices=[name for name, row in PIPELINES.items() if not row.pretrained])
    parser.add_argument("--cropped", action="store_true")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 3, 8, 20])
    parser.add_argument("--train-per-person", type=int, default=5)
    parser.add_argument("--households", type=int, default=20)
    arguments = parser.parse_args()

    print("members named / strangers named, in households of", *arguments.sizes)
    for name in arguments.pipelines:
        pipeline = PIPELINES[name]
        photos = load_people(arguments.photos, pipeline.geometry, cropped=arguments.cropped, screen=False)
        faces = Faces.of(photos.chips, photos.names)
        samples, cells = extract(pipeline, faces.chips), []
        for size in arguments.sizes:
            seeds = range(arguments.households)
            runs = [
                household(pipeline, samples, faces.labels, size, arguments.train_per_person, seed) for seed in seeds
            ]
            members, strangers = 100 * np.mean(runs, axis=0)
            cells.append(f"{members:.0f} / {strangers:.1f}%")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
