"""The faces that the student learns from, and the embedding that it should give each."""

import logging
import random
from itertools import accumulate
from pathlib import Path

import numpy as np

from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats, Indices
from facetrain.shipped.labels import load_labels
from facetrain.subspace.linear import class_means

log = logging.getLogger(__name__)
# How often a face of each set is drawn. Sets with one photo a person bring the most people for their size.
WEIGHTS = {
    "celeba": 1.0, "celeba-hq": 0.8, "fairface": 1.2, "all-age": 1.2, "scut": 1.0, "fiw": 1.0, "cfp": 1.5, "rmfd": 0.7,
    "lfw": 0.0,
}  # fmt: skip
SAME_PERSON = 0.5  # the teacher's cosine to a person's centre
TURNED, TURNED_WEIGHT = 0.06, 1.5  # the nose's offset from the midline, in crop sides
CENTRE_SHARE = 0.8


class TrainingFaces:
    def __init__(self, data: Path, work: Path) -> None:
        sets = {name: load_labels(data, work, name) for name in WEIGHTS}
        rows = [(name, one.entries[index]) for name, one in sets.items() for index in one.crop_entries]
        self.crops = np.concatenate([one.crops for one in sets.values()])
        self.landmarks = np.concatenate([one.crop_landmarks for one in sets.values()])
        embeddings = unit(np.concatenate([one.embeddings for one in sets.values()], dtype=np.float32))
        embeddings = unit(embeddings - embeddings.mean(axis=0))
        labels = [f"{name} {entry.person or f'#{index}'}" for index, (name, entry) in enumerate(rows)]
        self.people = np.unique(labels, return_inverse=True)[1]
        self.targets = _toward_centres(embeddings, self.people)

        held_out = np.array([entry.part != "train" for _, entry in rows])
        centres = unit(class_means(embeddings, self.people))[np.unique(self.people[held_out])]
        # The sets share celebrities, and number them in their own ways.
        known = (
            np.concatenate([(part @ centres.T).max(axis=1) for part in np.array_split(embeddings, 100)]) > SAME_PERSON
        )
        usable = ~held_out & ~known
        log.info("%d faces; %d more look like people who are held out", usable.sum(), (known & ~held_out).sum())

        self.turns = np.abs(self.landmarks[:, 2, 0] - self.landmarks[:, [0, 1, 3, 4], 0].mean(axis=1))
        groups: dict[tuple[str, str, bool], list[int]] = {}
        for index in np.flatnonzero(usable).tolist():
            name, entry = rows[index]
            groups.setdefault((name, entry.group, self.turns[index] > TURNED), []).append(index)
        self.groups = groups
        self._lists = list(groups.values())
        self._shares = list(
            accumulate(
                len(faces) * WEIGHTS[name] * TURNED_WEIGHT**turned for (name, _, turned), faces in groups.items()
            )
        )

    def look_alikes(self, count: int, rng: random.Random) -> list[int]:
        """Draw faces of one set, ethnic group, age and pose."""
        return rng.choices(rng.choices(self._lists, cum_weights=self._shares)[0], k=count)


def _toward_centres(embeddings: Floats, people: Indices) -> Floats:
    """Move each embedding toward its person's other photos, which averages the teacher's own errors away."""
    counts = np.bincount(people).astype(np.float32)[people, None]
    others = unit(class_means(embeddings, people)[people] * counts - embeddings)
    agrees = (counts > 1) & (np.vecdot(others, embeddings)[:, None] > 0.25)  # Some labels are wrong.
    return unit(embeddings + agrees * CENTRE_SHARE * 2 * (counts - 1) / (counts + 2) * others).astype(np.float32)
