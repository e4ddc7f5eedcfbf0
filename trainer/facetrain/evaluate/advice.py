"""What a household should do about an evaluation."""

import numpy as np

from facerun.model.model import DEFAULT_PIPELINE
from facetrain.evaluate.openset import Outcome
from facetrain.evaluate.results import Result

MIN_TESTS = 30  # different photos
WEAK = 0.8  # Someone who is named less often needs more photos.
LISTED = 8


def advice(results: list[Result], false_accept: float) -> list[str]:
    best = max(results, key=lambda result: (result.by_default()[0], result.pipeline.name == DEFAULT_PIPELINE))
    default = next((result for result in results if result.pipeline.name == DEFAULT_PIPELINE), None)
    share, tests = best.by_default()[0], best.tests
    # Twice the standard error of a difference, with the counts padded so that 100% is not taken for certain.
    padded = (share * tests + 2) / (tests + 4)
    margin = 2 * np.sqrt(2 * padded * (1 - padded) / (tests + 4))
    close = [result.pipeline.name for result in results if result.by_default()[0] >= share - margin]
    chosen = default if default and DEFAULT_PIPELINE in close else best
    name, (named, strangers) = chosen.pipeline.name, chosen.by_default()
    if tests < MIN_TESTS:
        lines = [
            f"{tests} test photos are too few to tell how well a pipeline does. Use the default, {DEFAULT_PIPELINE}, "
            f"or add photos until {MIN_TESTS} are left to test on."
        ]
    elif strangers is not None and strangers > 3 * false_accept:
        lines = [
            f"{name} names {strangers:.0%} of the people whom it was not taught. Check that no two folders show one "
            "person, and train with a lower --false-accept."
        ]
    else:
        command = "facetrain train PHOTOS" + (f" --pipeline {name}" if name != DEFAULT_PIPELINE else "")
        lines = [f"Use {name}, which names {named:.0%} of these photos as it comes: {command}"]
        if others := [other for other in close if other != name]:
            lines.append(
                f"{tests} test photos are too few, or too easy, to tell it from {_listed(others)}. Photos from the "
                "camera that will watch, on other days and in other light, would."
            )
        if not default:
            lines.append(
                f"The default was not tried, and usually names more people: add --pipeline {DEFAULT_PIPELINE}."
            )
    shares = chosen.named_by_person()
    if weak := [
        f"{person} ({part:.0%})" for person, part in sorted(shares.items(), key=lambda one: one[1]) if part < WEAK
    ]:
        lines.append(f"Add clear, recent photos of those whom {name} names least: {_listed(weak)}.")
    closed = Outcome.pooled(chosen.closed)
    wrong = (closed.nearest != closed.labels) & (closed.distances < min(chosen.thresholds))
    pairs = {
        " and ".join(sorted((chosen.names[a], chosen.names[b])))
        for a, b in zip(closed.labels[wrong], closed.nearest[wrong], strict=True)
    }
    if pairs:
        lines.append(f"One was given the other's name, so look for a misfiled photo of {_listed(sorted(pairs))}.")
    return lines


def _listed(items: list[str]) -> str:
    return ", ".join(items[:LISTED]) + (f" and {len(items) - LISTED} more" if items[LISTED:] else "")
