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
    thresholds: list[float]  # that `train` would set for each of the first few splits
    tests: int  # different photos that members were probed with in those splits
    left_out: list[str]  # notes on the people and photos that were not used

    def by_default(self) -> tuple[float, float | None]:
        """Return the shares of members and of strangers who are named, with no hindsight."""
        pairs = list(zip(self.opened or self.closed, self.thresholds, strict=False))
        members = float(np.mean([outcome.members_named(threshold) for outcome, threshold in pairs]))
        return members, float(np.mean([one.strangers_named(at) for one, at in pairs])) if self.opened else None

    def named_by_person(self) -> dict[str, float]:
        closed = Outcome.pooled(self.closed)
        named = (closed.ranks == 0) & (closed.distances < np.median(self.thresholds))
        return {self.names[label]: float(named[closed.labels == label].mean()) for label in np.unique(closed.labels)}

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
        members, strangers = self.by_default()
        return {
            "pipeline": self.pipeline.name,
            "accuracy": round(float(np.mean(accuracies)), 5),
            "std": round(float(np.std(accuracies)), 5),
            "splits": len(accuracies),
            "named": round(float(self.named_at(np.array([false_accept]))[0]), 5) if self.opened else None,
            "named_by_default": round(members, 5),
            "strangers_by_default": strangers if strangers is None else round(strangers, 5),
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
