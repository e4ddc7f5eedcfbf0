"""The features of a set of photos, computed once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from facerun.core.arrays import Floats, Indices, Pixels
from facerun.model.embedder import Embedder
from facerun.model.recipe import Recipe, build_extractor
from facetrain.pipelines import Pipeline

MAX_HELD = 800  # photos whose keypoint patches stay in memory, at about 0.6 MB each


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

    def of(self, photos: Indices) -> list[Floats]:
        """Return the rows of each of these photos."""
        ends, counts = np.cumsum(self.counts)[photos].tolist(), self.counts[photos].tolist()
        return [self.rows[end - count : end] for end, count in zip(ends, counts, strict=True)]

    def only(self, photos: Indices) -> "Samples":
        counts = self.counts[photos]
        shifts = np.cumsum(self.counts)[photos] - np.cumsum(counts)
        return Samples(self.rows[np.repeat(shifts, counts) + np.arange(counts.sum())], counts)

    def mapped(self, transform: Callable[[Floats], Floats]) -> "Samples":
        return Samples(transform(self.rows), self.counts)


@dataclass(frozen=True, slots=True, eq=False)
class Recomputed(Samples):
    """Keypoint patches take 150 times the memory of their chip, so a large set's are cut again when needed."""

    recipe: Recipe
    chips: Sequence[Pixels]

    def only(self, photos: Indices) -> Samples:
        describe = build_extractor(self.recipe)
        return Samples.gather((describe(self.chips[index]) for index in photos), self.rows.shape[1])

    def mapped(self, transform: Callable[[Floats], Floats]) -> Samples:
        usable = np.flatnonzero(self.counts)
        batches = np.array_split(usable, 1 + len(usable) // 100)
        return Samples(np.concatenate([transform(self.only(batch).rows) for batch in batches]), self.counts)


def extract(pipeline: Pipeline, chips: Sequence[Pixels]) -> Samples:
    """Return what the pipeline's steps are fitted on: features, or a pretrained model's finished embeddings."""
    recipe = pipeline.recipe(pipeline.geometry)
    describe = Embedder(pipeline.base) if pipeline.base else build_extractor(recipe)
    photos, first = (
        map(describe, tqdm(chips, "Features", unit=" photos", disable=None, leave=False)),
        describe(chips[0]),
    )
    if pipeline.has_keypoints and pipeline.steps and len(chips) > MAX_HELD:
        return Recomputed(first[:0], np.array([len(rows) for rows in photos]), recipe, chips)
    return Samples.gather(photos, first.shape[1])


def by_feature(pipelines: Iterable[Pipeline]) -> list[list[Pipeline]]:
    """Group the pipelines that can share one `extract`."""
    groups: dict[str, list[Pipeline]] = {}
    for pipeline in pipelines:
        groups.setdefault(pipeline.name if pipeline.pretrained else f"{pipeline.feature} {pipeline.light}", []).append(
            pipeline
        )
    return list(groups.values())
