"""Cui and Zhang: optimal DCT coefficients, semi-supervised."""

from dataclasses import replace

import numpy as np

from facerun.core.arrays import Floats
from facetrain.evaluate import page
from facetrain.pipelines import DCT, PIPELINES, Pipeline
from facetrain.reproduce.bench import TITLES, Bench, Claim, Findings, judged, leads, reached
from facetrain.subspace import ZigzagMask, ZonalMask

SPLITS, SIZES, TRAINING_SIZES = 50, (5, 10, 20, 30, 50, 60, 80, 105, 120), (2, 3, 4, 5, 6, 7, 8, 9)
ROWS = {name: row.as_in_paper() for name, row in PIPELINES.items() if row.feature is DCT}
MASKS = [name for name in ROWS if not name.endswith(("pca", "lda"))]
WITH_PCA, WITH_LDA = (["odct", *(name for name in ROWS if name.endswith(end))] for end in ("pca", "lda"))
Curves = dict[str, Floats]


def _run(bench: Bench, data: str, rows: dict[str, Pipeline]) -> tuple[Curves, Curves, Curves, list[str]]:
    """Return rank-1 by coefficients, the same with true names in the gallery, rank-1 by photos, and their plots."""
    splits = bench.splits(data, rows["odct"], 5, SPLITS)
    curves = bench.sweep(data, rows, SIZES, splits)
    clustered = {name: row for name, row in rows.items() if row.semi_supervised}
    told = bench.sweep(data, clustered, SIZES, [replace(split, true_gallery=True) for split in splits])
    by_photos = bench.by_training_size(data, rows, TRAINING_SIZES, SPLITS)
    groups = {"masks": MASKS, "with PCA": WITH_PCA, "with LDA": WITH_LDA}
    plots = [
        page.curves(f"{TITLES[data]}, {title}", x, {name: shares[name] for name in names}, label)
        for title, names in groups.items()
        for x, shares, label in (
            (SIZES, curves, "coefficients"),
            (TRAINING_SIZES, by_photos, "training photos a person"),
        )
    ]
    plots.append(
        page.curves(
            f"{TITLES[data]}, true names in the gallery", SIZES, {"odct": curves["odct"]} | told, "coefficients"
        )
    )
    note = "ccodct is told the names of 60% of the training photos; the rest enter the gallery under their cluster's."
    return curves, curves | told, by_photos, [page.paragraph(note), page.row(*plots)]


def _at(curve: Floats, size: int) -> float:
    return float(curve[SIZES.index(size)])


def _first(claim: str, name: str, rivals: list[str], curves: Curves, sign: int = 1) -> Claim:
    """Matcher whether `name` has the highest peak of `rivals`, or with a `sign` of -1 the lowest."""
    peaks = {rival: curves[rival].max() for rival in sorted(rivals, key=lambda rival: -sign * curves[rival].max())}
    other = next(rival for rival in peaks if rival != name)
    return leads(claim, {name: peaks[name], other: peaks[other]}, sign * (peaks[name] - peaks[other]))


def on_orl(bench: Bench) -> Findings:
    curves, told, by_photos, parts = _run(bench, "orl", ROWS)
    odct, plateau = curves["odct"], slice(SIZES.index(30), SIZES.index(105) + 1)
    claims = [
        reached("odct with 5 coefficients", 0.82, _at(odct, 5)),
        reached("odct with 20 coefficients", 0.95, _at(odct, 20)),
        reached("odct at its best", 0.955, odct.max()),
    ]
    for name in ("odct-lda", "zm-odct-lda", "zigzag-lda"):
        five, nine = curves[name][plateau].mean(), by_photos[name][-1]
        ours = f"{five:.1%} with 5 photos, {nine:.1%} with 9"
        claims.append(
            judged(
                f"{name} from 30 to 105 coefficients; training size not stated",
                "about 99%",
                ours,
                max(five, nine) >= 0.98,
            )
        )
    for gallery, shares in (("cluster labels", curves), ("true names", told)):
        gap = np.mean((odct - shares["ccodct"])[SIZES.index(60) :])
        claims += [
            judged(
                f"ccodct is close to odct from 60 coefficients; {gallery} in the gallery",
                "close",
                f"{100 * gap:z.1f} points behind",
                gap < 0.015,
            ),
            reached(
                f"zm-ccodct-lda with 50 coefficients; {gallery} in the gallery", 0.95, _at(shares["zm-ccodct-lda"], 50)
            ),
        ]
    rising = told["zigzag-ccodct"]
    peak, fall = SIZES[int(rising.argmax())], rising.max() - rising[-1]
    shape = f"peak at {peak}, then {100 * fall:.1f} points lower"
    claims += [
        _first("zigzag is the weakest mask; true names in the gallery", "zigzag", MASKS, told, -1),
        judged("zigzag-ccodct peaks early, then falls", "peak at 20", shape, peak <= 30 and fall > 0.01),
    ]
    return Findings(claims, parts)


def on_yale(bench: Bench) -> Findings:
    # The lowest frequencies follow the light, so the paper drops them on Yale.
    rows = {name: row.tuned(ZigzagMask, skip=3).tuned(ZonalMask, inner=2) for name, row in ROWS.items()}
    curves, told, _, parts = _run(bench, "yale", rows)
    claims = [
        _first("ccodct is the best of the six masks; true names in the gallery", "ccodct", MASKS, told),
        _first("zm-odct-pca is the best of the PCA group; true names in the gallery", "zm-odct-pca", WITH_PCA, told),
        reached("zigzag-pca with 5 coefficients", 0.68, _at(curves["zigzag-pca"], 5)),
        reached("zigzag-pca at its best", 0.9, curves["zigzag-pca"].max()),
        reached("odct-lda at its best", 0.88, curves["odct-lda"].max(), about=True),
        reached("zigzag-lda at its best", 0.85, curves["zigzag-lda"].max(), about=True),
    ]
    return Findings(claims, parts)
