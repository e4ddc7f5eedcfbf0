"""Results as a table for the terminal and as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facetrain.evaluate import page
from facetrain.evaluate.pictures import confusion_map, learned
from facetrain.evaluate.results import Result
from facetrain.evaluate.run import Protocol

_RANKS = 20
_CONFUSIONS = 8


def header(false_accept: float) -> list[str]:
    return ["pipeline", "classifier", "rank-1", f"named at {100 * false_accept:g}%", "training", "a face", "model"]


def cells(record: dict[str, Any]) -> list[str]:
    return [
        record["pipeline"],
        record["classifier"] + (f" {record['metric']}" if record["classifier"] in ("nn", "nc", "nfl") else ""),
        f"{100 * record['accuracy']:.1f} ± {record['std']:.1%}",
        "-" if record["named"] is None else f"{record['named']:.1%}",
        f"{record['train_s']:.3f} s",
        f"{record['face_ms']:.2f} ms",
        f"{record['model_bytes'] / 1e6:.2f} MB",
    ]


def line(values: Sequence[str]) -> str:
    return "{:14} {:13} {:>13} {:>13} {:>9} {:>9} {:>9}".format(*values)


def report(results: Sequence[Result], protocol: Protocol, false_accept: float) -> bytes:
    results = sorted(results, key=lambda result: -result.cumulative_matches()[0])
    ranks = min(_RANKS, *(len(result.names) for result in results))
    matches = {result.pipeline.name: result.cumulative_matches()[:ranks] for result in results}
    plots = [page.curves("Cumulative match characteristic", range(1, ranks + 1), matches, "rank", "right person found")]
    rates = np.geomspace(0.001, 1, 60)
    if named := {result.pipeline.name: result.named_at(rates) for result in results if result.opened}:
        plots.append(
            page.curves("Open set", (100 * rates).tolist(), named, "strangers named, %", "members named", log=True)
        )
    parts = [
        page.paragraph(
            f"{len(results[0].names)} people, {protocol.per_person} training photos each, {protocol.splits} random "
            f"splits with seed {protocol.seed}. Rank-1 is their mean and standard deviation, with no rejection."
        ),
        page.table(header(false_accept), [cells(result.to_json(false_accept)) for result in results]),
        page.paragraph(
            "Named: the share of members who get their own name at the threshold that names the stated share of "
            "strangers, who are a quarter of the people, kept out of a second fit. Training is one fit from features; "
            "a face is features, projection and matching; both on one thread."
        ),
        page.row(*plots),
    ]
    for result in results:
        pipeline = result.pipeline
        parts += [
            page.heading(f"{pipeline.name}: {pipeline.about}"),
            learned(pipeline, result.costs.fit),
            _confusions(result),
        ]
    return page.page(f"Face recognition pipelines on {protocol.photos.resolve().name}", parts)


def _confusions(result: Result) -> str:
    counts, names = result.confusions(), result.names
    mistakes = [(counts[right, taken], right, taken) for right, taken in np.argwhere(counts) if right != taken]
    if not mistakes:
        return page.paragraph("Nobody was taken for someone else.")
    rows = [
        (names[right], names[taken], f"{count} of {counts[right].sum()}")
        for count, right, taken in sorted(mistakes, reverse=True)[:_CONFUSIONS]
    ]
    return page.row(confusion_map(counts, names), page.table(("person", "was taken for", "tests"), rows))
