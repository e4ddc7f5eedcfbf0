"""Results as a table for the terminal and as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facetrain.evaluate import page
from facetrain.evaluate.advice import advice
from facetrain.evaluate.pictures import confusion_map, learned
from facetrain.evaluate.results import Result
from facetrain.evaluate.run import Protocol

_RANKS = 20
_CONFUSIONS, _CURVES, _NOTES = 8, 6, 30


def header(false_accept: float) -> list[str]:
    return [
        "pipeline",
        "classifier",
        "named",
        "strangers",
        "rank-1",
        f"best at {100 * false_accept:g}%",
        "training",
        "a face",
        "model",
    ]


def cells(record: dict[str, Any]) -> list[str]:
    return [
        record["pipeline"],
        record["classifier"] + (f" {record['metric']}" if record["classifier"] in ("nn", "nc", "nfl") else ""),
        f"{record['named_by_default']:.1%}",
        "-" if record["strangers_by_default"] is None else f"{record['strangers_by_default']:.1%}",
        f"{100 * record['accuracy']:.1f} ± {record['std']:.1%}",
        "-" if record["named"] is None else f"{record['named']:.1%}",
        f"{record['train_s']:.3f} s",
        f"{record['face_ms']:.2f} ms",
        f"{record['model_bytes'] / 1e6:.2f} MB",
    ]


def line(values: Sequence[str]) -> str:
    return "{:14} {:13} {:>7} {:>9} {:>13} {:>11} {:>9} {:>9} {:>9}".format(*values)


def report(results: list[Result], protocol: Protocol) -> bytes:
    false_accept = protocol.false_accept
    results = sorted(results, key=lambda result: (-result.by_default()[0], -result.cumulative_matches()[0]))
    drawn = results[:_CURVES]
    ranks = min(_RANKS, *(len(result.names) for result in results))
    matches = {result.pipeline.name: result.cumulative_matches()[:ranks] for result in drawn}
    plots = [page.curves("Cumulative match characteristic", range(1, ranks + 1), matches, "rank", "right person found")]
    rates = np.geomspace(0.001, 1, 60)
    if named := {result.pipeline.name: result.named_at(rates) for result in drawn if result.opened}:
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
            "Named: the share of members' photos that get their own name at the threshold that 'facetrain train' sets. "
            "Strangers: the share named of a quarter of the people, who were kept out. The column “best at” uses the "
            "best threshold in hindsight, which no trained model has; so does the open-set curve. Training is one fit "
            "from features; a face is features, projection and matching; both on one thread."
        ),
        page.row(*plots),
    ]
    if results[_CURVES:]:
        parts.append(page.paragraph(f"The curves are those of the {_CURVES} pipelines that name most."))
    if notes := results[0].left_out[::-1]:  # Whole people come last in the list, and matter most.
        rest = [f"And {len(notes) - _NOTES} more."] if notes[_NOTES:] else []
        parts += [page.heading("Left out"), *map(page.paragraph, notes[:_NOTES] + rest)]
    for result in results:
        pipeline = result.pipeline
        parts += [
            page.heading(f"{pipeline.name}: {pipeline.about}"),
            learned(pipeline, result.costs.fit),
            _confusions(result),
        ]
    parts += [page.heading("Advice"), *map(page.paragraph, advice(results, protocol.false_accept))]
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
