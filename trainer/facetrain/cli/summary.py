"""What `facetrain train` says when it has finished."""

from pathlib import Path
from typing import Any

import numpy as np

from facerun.cli.console import counted
from facetrain.training.train import Training


def summarise(training: Training, folder: Path) -> tuple[dict[str, Any], str]:
    """Return the summary for programs and for people."""
    model, probes = training.model, training.held_out
    counts, right, tested = model.gallery.photo_counts(), probes.nearest == probes.labels, len(probes.labels)
    size = model.gallery.embeddings.shape[1]
    record = {
        "model": str(folder),
        "pipeline": model.recipe.pipeline,
        "people": counts,
        "photos": sum(counts.values()),
        "components": size,
        "threshold": model.threshold,
        "held_out": tested,
        "accuracy": round(float(right.mean()), 4) if tested else None,
        "named": round(float(np.mean(right & (probes.distances < model.threshold))), 4) if tested else None,
        "skipped": [{"source": str(path), "reason": reason} for path, reason in training.skipped],
        "admitted": [{"source": str(path), "name": name} for path, name in training.admitted],
        "warnings": training.warnings,
    }
    lines = [
        f"Trained {record['pipeline']} on {counted(sum(counts.values()), 'photo', 'photos')} of "
        f"{counted(len(counts), 'person', 'people')}, with {counted(size, 'component', 'components')}.",
        "  " + ", ".join(f"{name} ({count})" for name, count in counts.items()),
    ]
    if training.skipped:
        lines += [f"Skipped {counted(len(training.skipped), 'photo', 'photos')}:"]
        lines += [f"  {path}: {reason}" for path, reason in training.skipped]
    if training.admitted:
        lines += [f"Added {counted(len(training.admitted), 'unlabelled photo', 'unlabelled photos')} to the gallery:"]
        lines += [f"  {path}: {name}" for path, name in training.admitted]
    if tested:
        lines += [
            f"Of {tested} photos left out of the fit in turn, {record['accuracy']:.1%} were nearest to the right "
            f"person and {record['named']:.1%} got the name."
        ]
    else:
        lines += ["No accuracy estimate: that needs someone with two photos."]
    lines += [f"Warning: {text}" for text in training.warnings]
    return record, "\n".join([*lines, f"The model is in {folder}."])
