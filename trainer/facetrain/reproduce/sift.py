"""Ren: SVD-LPP-SIFT with the Bhattacharyya distance."""

import numpy as np

from facetrain.evaluate import page
from facetrain.pipelines import PIPELINES
from facetrain.reproduce.bench import Bench, Findings, leads

NAMES = ("svd-lpp-sift", "lpp-sift", "bslpp", "sift")
SPLITS, SIZES = 10, (5, 15, 25, 35, 45, 55)


def on_orl(bench: Bench) -> Findings:
    splits = bench.splits("orl", PIPELINES["sift"], 5, SPLITS)
    settings = {
        "the paper's classifier": {name: PIPELINES[name].as_in_paper() for name in NAMES},
        "the default classifier": {name: PIPELINES[name] for name in NAMES},
    }
    # One sweep for both, so that they share their fits. Plain SIFT has no size to vary.
    sized = {f"{title}{name}": rows[name] for title, rows in settings.items() for name in NAMES[:-1]}
    swept = bench.sweep("orl", sized, SIZES, splits)
    plain = bench.accuracies("orl", [rows["sift"] for rows in settings.values()], splits)
    claims, plots = [], []
    for title, flat in zip(settings, plain, strict=True):
        curves = {name: swept[f"{title}{name}"] for name in NAMES[:-1]} | {"sift": np.repeat(flat, len(SIZES))}
        best = {name: curve.max() for name, curve in curves.items()}
        claim = f"svd-lpp-sift is the most accurate of the four, with {title}"
        claims.append(leads(claim, best, best[NAMES[0]] - max(best[name] for name in NAMES[1:])))
        plots.append(page.curves(f"ORL, {title}", SIZES, curves, "dimensions"))
    times = [(name, f"{bench.costs('orl', PIPELINES[name]).train_s:.2f} s") for name in NAMES]
    return Findings(claims, [page.row(*plots), page.table(("pipeline", "training, one thread"), times)])
