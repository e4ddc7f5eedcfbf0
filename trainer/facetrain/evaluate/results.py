"""The scores of one pipeline over all splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facerun.core.arrays import Floats, Indices
from facetrain.evaluate.costs import Costs
from facetrain.evaluate.openset import Outcome
from facetrain.pipelines import Pipeline


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    pipeline: Pipeline
    names: list[str]
    closed: list[Outcome]
    opened: list[Outcome]  # of the splits with strangers; none where there are too few people
    costs: Costs

    def cumulative_matches(self) -> Floats:
        """Return, for each rank, the share of test photos whose person is at it or before."""
        ranks = Outcome.pooled(self.closed).ranks
        return np.cumsum(np.bincount(ranks, minlength=len(self.names)))[: len(self.names)] / len(ranks)

    def named_at(self, false_accepts: Floats) -> Floats:
        return Outcome.pooled(self.opened).named_at(false_accepts)

    def confusions(self) -> Indices:
        """Return counts by right person, then by nearest person."""
        labels, nearest = (closed := Outcome.pooled(self.closed)).labels, closed.nearest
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
