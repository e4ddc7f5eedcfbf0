"""The enrolled people and their embeddings."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from facerun.core.arrays import Floats, Indices

STRANGER = ""  # the name of someone who was enrolled as nobody known; several people may have it


@dataclass(frozen=True, slots=True, eq=False)
class Gallery:
    """Rows are sorted by person, then by photo, and every person has at least one."""

    names: tuple[str, ...]
    embeddings: Floats  # (rows, components)
    owners: Indices  # (rows,), into names
    photos: Indices  # (rows,); the rows of one photo share a number

    @classmethod
    def of(cls, names: Sequence[str], samples: Sequence[Floats]) -> "Gallery":
        """Return a gallery from one name and one (rows, components) array a photo, with the names sorted."""
        albums: dict[str, list[Floats]] = {name: [] for name in sorted(set(names))}
        for name, sample in zip(names, samples, strict=True):
            albums[name] += [sample] if len(sample) else []
        return cls.of_albums([(name, album) for name, album in albums.items() if album])

    @classmethod
    def of_albums(cls, albums: Sequence[tuple[str, Sequence[Floats]]]) -> "Gallery":
        samples = [sample for _, album in albums for sample in album]
        photos = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
        owners = np.repeat(np.arange(len(albums)), [len(album) for _, album in albums])[photos]
        embeddings = np.concatenate(samples, dtype=np.float32) if samples else np.zeros((0, 0), np.float32)
        return cls(tuple(name for name, _ in albums), embeddings, owners, photos)

    @property
    def starts(self) -> Indices:
        """The first row of each person, as `ufunc.reduceat` wants it."""
        return np.searchsorted(self.owners, np.arange(len(self.names)))

    def photo_counts(self) -> dict[str, int]:
        """Return the number of photos of each named person."""
        first_rows = np.unique(self.photos, return_index=True)[1]
        counts = np.bincount(self.owners[first_rows], minlength=len(self.names)).tolist()
        return {name: count for name, count in sorted(zip(self.names, counts, strict=True)) if name != STRANGER}

    def by_photo(self) -> list[tuple[int, Floats]]:
        """Return each photo's first row, and its embeddings."""
        edges = np.flatnonzero(np.diff(self.photos, prepend=-1, append=-1)).tolist()
        return [(start, self.embeddings[start:end]) for start, end in pairwise(edges)]

    def to_npz(self) -> bytes:
        buffer, owners, photos = io.BytesIO(), self.owners.astype(np.int32), self.photos.astype(np.int32)
        np.savez(buffer, names=np.array(self.names, str), embeddings=self.embeddings, owners=owners, photos=photos)
        return buffer.getvalue()

    @classmethod
    def from_npz(cls, data: bytes) -> "Gallery":
        with np.load(io.BytesIO(data)) as arrays:
            columns = (arrays[name].astype(np.intp) for name in ("owners", "photos"))
            return cls(tuple(arrays["names"].tolist()), arrays["embeddings"], *columns)
