"""The enrolled people and their embeddings."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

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
    on_device: Indices  # (rows,); 1 where `facerun enroll` added the row, so no desktop has the photo

    @classmethod
    def of(cls, names: Sequence[str], samples: Sequence[Floats], *, on_device: bool = False) -> "Gallery":
        """Return a gallery from one name and one (rows, components) array a photo, with the names sorted."""
        people = tuple(sorted(set(names)))
        number = {name: index for index, name in enumerate(people)}
        photos = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
        embeddings = np.concatenate(samples, dtype=np.float32) if len(samples) else np.zeros((0, 0), np.float32)
        owners = np.array([number[name] for name in names], np.intp)[photos]
        return _tidied(people, embeddings, owners, photos, np.full(len(photos), int(on_device)))

    @property
    def starts(self) -> Indices:
        """The first row of each person, as `ufunc.reduceat` wants it."""
        return np.searchsorted(self.owners, np.arange(len(self.names)))

    def photo_counts(self) -> dict[str, int]:
        """Return the number of photos of each named person."""
        first_rows = np.unique(self.photos, return_index=True)[1]
        counts = np.bincount(self.owners[first_rows], minlength=len(self.names)).tolist()
        return {name: count for name, count in sorted(zip(self.names, counts, strict=True)) if name != STRANGER}

    def only(self, rows: Indices | Floats) -> "Gallery":
        """Return the rows under a boolean mask; a person left with none is gone."""
        return _tidied(self.names, self.embeddings[rows], self.owners[rows], self.photos[rows], self.on_device[rows])

    def joined(self, other: "Gallery") -> "Gallery":
        """Return both galleries as one. Equal names are one person, except that strangers stay apart."""
        if not self.names or not other.names:
            return self if self.names else other
        names = self.names + other.names
        number = {name: index for index, name in enumerate(self.names) if name != STRANGER}
        moved = np.array([number.get(name, len(self.names) + index) for index, name in enumerate(other.names)])
        return _tidied(
            names,
            np.concatenate((self.embeddings, other.embeddings)),
            np.concatenate((self.owners, moved[other.owners])),
            np.concatenate((self.photos, other.photos + self.photos.max() + 1)),
            np.concatenate((self.on_device, other.on_device)),
        )

    def to_npz(self) -> bytes:
        buffer = io.BytesIO()
        columns = {name: getattr(self, name).astype(np.int32) for name in ("owners", "photos", "on_device")}
        np.savez(buffer, names=np.array(self.names, str), embeddings=self.embeddings, **columns)
        return buffer.getvalue()

    @classmethod
    def from_npz(cls, data: bytes) -> "Gallery":
        with np.load(io.BytesIO(data)) as arrays:
            columns = (arrays[name].astype(np.intp) for name in ("owners", "photos", "on_device"))
            return cls(tuple(arrays["names"].tolist()), arrays["embeddings"], *columns)


def _tidied(
    names: tuple[str, ...], embeddings: Floats, owners: Indices, photos: Indices, on_device: Indices
) -> Gallery:
    """Sort the rows, and number people and photos without gaps, so that nothing shows who was removed."""
    order = np.lexsort((photos, owners))
    kept, owners = np.unique(owners[order], return_inverse=True)
    photos = np.cumsum(np.diff(photos[order], prepend=-1) != 0) - 1
    return Gallery(tuple(names[index] for index in kept), embeddings[order], owners, photos, on_device[order])
