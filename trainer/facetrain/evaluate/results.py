"""The scores of one pipeline over all splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facerun.arrays import Floats, Indices
from facetrain.evaluate.costs import Costs
from facetrain.evaluate.trials import Outcome
from facetrain.pipelines import Pipeline


def _pooled(outcomes: list[Outcome], column: str) -> Any:
    return np.concatenate([getattr(outcome, column) for outcome in outcomes])


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    pipeline: Pipeline
    names: list[str]
    closed: list[Outcome]
    opened: list[Outcome]  # of the splits with strangers; none where there are too few people
    costs: Costs

    def cumulative_matches(self) -> Floats:
        """Return, for each rank, the share of test photos whose person is at it or before."""
        ranks = _pooled(self.closed, "ranks")
        return np.cumsum(np.bincount(ranks, minlength=len(self.names)))[: len(self.names)] / len(ranks)

    def named_at(self, false_accepts: Floats) -> Floats:
        """Return the share of members rightly named by the one threshold that names each share of strangers."""
        known, distances = _pooled(self.opened, "known"), _pooled(self.opened, "distances")
        strangers = np.sort(distances[~known])
        cuts = strangers[np.minimum(np.floor(false_accepts * len(strangers)).astype(int), len(strangers) - 1)]
        return np.searchsorted(np.sort(distances[_pooled(self.opened, "ranks") == 0]), cuts) / known.sum()

    def confusions(self) -> Indices:
        """Return counts by right person, then by nearest person."""
        labels, nearest = _pooled(self.closed, "labels"), _pooled(self.closed, "nearest")
        counts = np.zeros((len(self.names), len(self.names)), np.intp)
        np.add.at(counts, (labels[nearest >= 0], nearest[nearest >= 0]), 1)
        return counts

    def to_json(self, false_accept: float) -> dict[str, Any]:
        accuracies, recipe = [outcome.accuracy for outcome in self.closed], self.pipeline.recipe(self.pipeline.geometry)
        return {
            "pipeline": self.pipeline.name,
            "accuracy": round(float(np.mean(accuracies)), 5),
            "std": round(float(np.std(accuracies)), 5),
            "splits": len(accuracies),
            "named": round(float(self.named_at(np.array([false_accept]))[0]), 5) if self.opened else None,
            "false_accept": false_accept,
            "train_s": round(self.costs.train_s, 4),
            "face_ms": round(self.costs.face_ms, 3),
            "match_ms": round(self.costs.match_ms, 3),
            "model_bytes": self.costs.model_bytes,
            "people": len(self.names),
            "classifier": recipe.classifier,
            "metric": recipe.metric,
            "light": recipe.light,
            "components": self.costs.fit.embeddings.rows.shape[1],
        }
