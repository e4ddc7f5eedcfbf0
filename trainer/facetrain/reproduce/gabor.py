"""The Gabor paper: PCA and LDA under three classifiers, two metrics and equalisation."""

from itertools import product

import numpy as np

from facerun.core.arrays import Indices
from facetrain.data.splits import Split
from facetrain.evaluate import page
from facetrain.pipelines import PIPELINES
from facetrain.reproduce.bench import (
    PIE_FILES,
    PIE_FLASHES,
    PIE_LIT,
    PIE_NEUTRAL,
    PIE_PEOPLE,
    PIE_POSES,
    TIE,
    Bench,
    Claim,
    Findings,
    judged,
    leads,
    listed,
    reached,
)

SPLITS, SIZES = 300, (10, 20, 40, 60, 100, 160)
PCA, LDA = (PIPELINES[name].as_in_paper() for name in ("gabor-pca", "gabor-lda"))
LIGHTS, CLASSIFIERS, METRICS = ("none", "equalize"), ("nn", "nc", "nfl"), ("l1", "l2")


def on_orl(bench: Bench) -> Findings:
    splits = bench.splits("orl", PCA, 5, SPLITS)
    lines = {"nfl + l1": PCA, "nc + l1": PCA.but(classifier="nc"), "plain PCA": PIPELINES["pixels-pca"].as_in_paper()}
    curves = bench.sweep("orl", lines, SIZES, splits)
    best = {name: curve.max() for name, curve in curves.items()}

    cases = list(product((PCA, LDA), LIGHTS, CLASSIFIERS, METRICS))
    pipelines = [row.but(light=light, classifier=classifier, metric=metric) for row, light, classifier, metric in cases]
    grid = bench.accuracies("orl", pipelines, splits).reshape(2, len(LIGHTS), len(CLASSIFIERS), len(METRICS))

    def better(claim: str, shares: dict[str, float]) -> Claim:
        first, second = shares.values()
        return leads(f"{claim}, mean over the grid", shares, first - second)

    by_light = dict(zip(LIGHTS, grid.mean(axis=(0, 2, 3)), strict=True))
    claims = [
        reached("gabor-pca with nfl + l1, at its best", 0.969, best["nfl + l1"]),
        reached("gabor-pca with nc + l1, at its best", 0.9629, best["nc + l1"]),
        judged(
            "Plain PCA is worse than both", "89.5%", f"{best['plain PCA']:.1%}", best["plain PCA"] == min(best.values())
        ),
        better("LDA beats PCA", {"LDA": grid[1].mean(), "PCA": grid[0].mean()}),
        better("nfl beats nc", {"nfl": grid[:, :, 2].mean(), "nc": grid[:, :, 1].mean()}),
        better("l1 beats l2", {"l1": grid[..., 0].mean(), "l2": grid[..., 1].mean()}),
        judged(
            "Equalising does not help", "no figure", listed(by_light), by_light["equalize"] < by_light["none"] + TIE
        ),
    ]
    header = (
        "80% of components",
        "light",
        *(f"{classifier} + {metric}" for classifier, metric in product(CLASSIFIERS, METRICS)),
    )
    rows = [
        (row.name, light, *(f"{share:.1%}" for share in shares))
        for (row, light), shares in zip(product((PCA, LDA), LIGHTS), grid.reshape(4, -1), strict=True)
    ]
    return Findings(
        claims, [page.curves("ORL, 5 training photos", SIZES, curves, "components"), page.table(header, rows)]
    )


def _pie_split(train: Indices | list[int], test: Indices | list[int]) -> Split:
    numbers = np.tile(PIE_FILES, PIE_PEOPLE)
    return Split(np.flatnonzero(np.isin(numbers, train)), np.flatnonzero(np.isin(numbers, test)), np.zeros(0, np.intp))


def on_pie(bench: Bench) -> Findings:
    flashes, poses = np.arange(PIE_FLASHES), np.array(PIE_POSES)
    rounds = flashes[: bench.max_splits]
    lights_on, lights_off = ([_pie_split([PIE_NEUTRAL], first + flashes)] for first in (PIE_LIT, poses[0]))
    turned = [_pie_split(poses[:1] + flash, poses[1:] + flash) for flash in rounds]
    all_poses = [_pie_split(poses + flash, np.add.outer(poses, np.delete(flashes, flash)).ravel()) for flash in rounds]
    one_photo = bench.accuracies(
        "pie", [PCA.but(light=light, classifier="nn") for light in LIGHTS], lights_on, lights_off, turned
    )
    five_photos = bench.accuracies("pie", [row.but(light=light) for row in (PCA, LDA) for light in LIGHTS], all_poses)[
        :, 0
    ]

    experiments = {
        "One neutral photo, room lights on": ("79.24 / 100%", one_photo[:, 0]),
        "One neutral photo, room lights off": ("10.10 / 27.81%", one_photo[:, 1]),
        "One neutral photo, mean": ("44.67 / 63.90%", one_photo[:, :2].mean(axis=1)),
        "Frontal against other poses": ("30 / 32.67%", one_photo[:, 2]),
        "All poses under one flash, PCA": ("64.99 / 77.11%", five_photos[:2]),
        "All poses under one flash, LDA": ("54.10 / 71.26%", five_photos[2:]),
    }
    claims = [
        Claim(f"{name}: plain / equalised", paper, f"{100 * plain:.1f} / {equalised:.1%}", "not comparable")
        for name, (paper, (plain, equalised)) in experiments.items()
    ]
    note = (
        "This copy of PIE is 32×32 with five poses, so the figures do not compare with the paper's. The protocols "
        "are its own, on the first 25 people. The pose test keeps the flash fixed, and is the mean over the 21 flashes."
    )
    return Findings(claims, [page.paragraph(note)])
