"""Sorting faces into people: average-linkage clustering of unit embeddings, in little memory."""

import numpy as np

from facerun.core.arrays import Floats, Indices

_STEP, _BLOCK = 0.02, 1 << 22  # of the level; cosines held at once


def group_faces(signatures: Floats, min_cosine: float, photos: Indices | None = None) -> list[Indices]:
    """Return groups of rows, largest first. Two groups join if the mean cosine between their faces is high enough.

    Groups that have many `photos` in common stay apart, since nobody stands beside themselves.
    """
    count = len(signatures)
    means, members = np.array(signatures, np.float32), [[row] for row in range(count)]
    seen_in = [{photo} for photo in (range(count) if photos is None else photos.tolist())]
    # The mean cosine of two groups is the product of their mean vectors, and no merger raises a group's best one.
    # So the level can fall in steps, at each of which only the groups that might reach it are looked at.
    best, is_open, apart = np.ones(count, np.float32), np.ones(count, bool), dict[int, list[int]]()
    for level in np.arange(min_cosine, 1, _STEP)[::-1]:
        while len(due := np.flatnonzero(is_open & (best >= level))):
            nearest, changed = _nearest(means, due, is_open, apart, best), set[int]()
            for at in np.argsort(-best[due], kind="stable").tolist():
                one, other = int(due[at]), int(nearest[at])
                if (
                    best[one] < level
                    or one in changed
                    or not is_open[other]
                    or means[one] @ means[other] < level - 1e-5
                ):
                    continue
                if len(seen_in[one] & seen_in[other]) > 0.1 * min(len(seen_in[one]), len(seen_in[other])):
                    apart.setdefault(one, []).append(other)
                    continue
                share = len(members[one]) / (len(members[one]) + len(members[other]))
                means[other] += share * (means[one] - means[other])
                members[other] += members[one]
                seen_in[other] |= seen_in[one]
                is_open[one] = False
                changed.add(other)
    groups = [np.array(sorted(members[group])) for group in np.flatnonzero(is_open)]
    return sorted(groups, key=lambda group: (-len(group), group[0]))


def _nearest(means: Floats, due: Indices, is_open: Floats, apart: dict[int, list[int]], best: Floats) -> Indices:
    """Return the nearest open group to each that is due, and note its cosine in `best`."""
    nearest, closed = [], np.where(is_open, 0, -3).astype(np.float32)
    for rows in np.array_split(due, min(len(due), 1 + len(due) * len(means) // _BLOCK)):
        cosines = means[rows] @ means.T
        cosines += closed
        for row, group in zip(cosines, rows.tolist(), strict=True):
            row[[group, *apart.get(group, ())]] = -3
        nearest.append(cosines.argmax(axis=1))
        best[rows] = cosines[np.arange(len(rows)), nearest[-1]]
    return np.concatenate(nearest)
