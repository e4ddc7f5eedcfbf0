"""A model that is ready to run, without the bytes that it was read from."""

from dataclasses import dataclass
from pathlib import Path

from facerun.model.embedder import Embedder
from facerun.model.folder import read_model
from facerun.model.judge import Judge


@dataclass(frozen=True, slots=True, eq=False)
class LoadedModel:
    space: str
    embedder: Embedder
    judge: Judge
    people: dict[str, int]

    @classmethod
    def read(cls, folder: Path, threads: int, earlier: "LoadedModel | None" = None) -> "LoadedModel":
        """An enrolment changes only the gallery, so the `earlier` model's embedder is kept where it still fits."""
        model = read_model(folder)
        embedder = earlier.embedder if earlier and earlier.space == model.space else Embedder(model, threads)
        return cls(model.space, embedder, Judge(model), model.gallery.photo_counts())
