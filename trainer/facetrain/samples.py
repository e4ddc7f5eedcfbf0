"""The features of a set of photos, computed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from facerun.arrays import Floats, Indices, Pixels
from facerun.features import build_extractor
from facerun.model.embedder import Embedder
from facetrain.pipelines import Pipeline


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    """A photo has one row, or one for each keypoint and so perhaps none."""

    rows: Floats  # (rows, values)
    counts: Indices  # (photos,)

    @classmethod
    def gather(cls, photos: Iterable[Floats], width: int) -> "Samples":
        counts = []

        def rows() -> Iterator[Floats]:
            for photo in photos:
                counts.append(len(photo))
                yield from photo

        # Concatenating would hold every keypoint's patch twice.
        return cls(np.fromiter(rows(), np.dtype((np.float32, width))), np.array(counts, np.intp))

    def row_indices(self, photos: Indices) -> Indices:
        counts = self.counts[photos]
        return np.repeat(np.cumsum(self.counts)[photos] - np.cumsum(counts), counts) + np.arange(counts.sum())

    def of(self, photos: Indices) -> list[Floats]:
        """Return the rows of each of these photos."""
        ends = np.cumsum(self.counts)[photos]
        return [
            self.rows[end - count : end] for end, count in zip(ends.tolist(), self.counts[photos].tolist(), strict=True)
        ]


def extract(pipeline: Pipeline, chips: Sequence[Pixels]) -> Samples:
    """Return what the pipeline's steps are fitted on: features, or a pretrained model's finished embeddings."""
    describe = Embedder(pipeline.base) if pipeline.base else build_extractor(pipeline.recipe(pipeline.geometry))
    shown = tqdm(chips, "Features", unit=" photos", disable=None, leave=False)
    return Samples.gather(map(describe, shown), describe(chips[0]).shape[1])


def by_feature(pipelines: Iterable[Pipeline]) -> list[list[Pipeline]]:
    """Group the pipelines that can share one `extract`."""
    groups: dict[str, list[Pipeline]] = {}
    for pipeline in pipelines:
        groups.setdefault(pipeline.name if pipeline.pretrained else f"{pipeline.feature} {pipeline.light}", []).append(
            pipeline
        )
    return list(groups.values())
