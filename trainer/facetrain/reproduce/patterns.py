"""Gao, Peng, Gao and Liu (2014): local derivative patterns with PCA. The paper gives no number of splits."""

from itertools import pairwise

from facetrain.evaluate import page
from facetrain.pipelines import PIPELINES
from facetrain.reproduce.bench import TITLES, Bench, Findings, judged, listed

RANKED = ("ldp-pca", "ldp", "lbp", "pixels-pca")
SIZES, SPLITS = (1, 2, 3, 4, 5, 6), 20


def ranking(data: str, bench: Bench) -> Findings:
    tuned = {name: PIPELINES[name] for name in RANKED}
    claims, plots = [], []
    for settings, pipelines in (("paper's", {name: row.as_in_paper() for name, row in tuned.items()}), ("best", tuned)):
        curves = bench.by_training_size(data, pipelines, SIZES, SPLITS)
        means = {name: curve.mean() for name, curve in curves.items()}
        claim = f"{' > '.join(RANKED)} with the {settings} settings, mean over 1 to 6 training photos"
        claims.append(judged(claim, "no figure", listed(means), all(a > b for a, b in pairwise(means.values()))))
        plots.append(page.curves(f"{TITLES[data]}, {settings} settings", SIZES, curves, "training photos a person"))
    if data == "yale":
        # Matching a probe includes projecting it, so the two are timed from the chip.
        ours, plain = (bench.costs(data, PIPELINES[name].as_in_paper()) for name in RANKED[:2])
        times = f"a face {ours.face_ms:.2f} against {plain.face_ms:.2f} ms; "
        times += f"matching alone {ours.match_ms:.2f} against {plain.match_ms:.2f} ms"
        claims.append(judged("ldp-pca is faster than ldp", "no figure", times, ours.face_ms < plain.face_ms))
    return Findings(claims, [page.row(*plots)])
