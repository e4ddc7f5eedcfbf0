"""Random histories on three folders, judged by a record that knows nothing of ids or times."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from itertools import count, permutations
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from facerun import FacerunError
from facerun.household import forget, import_model, move, rename
from facerun.model.household import Household, household_or_base, read_household, update_household
from facerun.model.roster import Entry, id_of

NAMES = st.sampled_from(["Ada", "ada", "Bo", "Cy"])
ACTIONS = st.sampled_from(["enrol", "enrol", "rename", "remove", "move", "forget", "merge", "merge"])
STEPS = st.lists(st.tuples(ACTIONS, st.integers(0, 2), NAMES, NAMES, st.integers(0, 99)), min_size=8, max_size=30)


def enrol(folder, name, id):
    old = read_household(folder)
    roster, rows = old.roster.with_albums({name: {id: Entry(0, 1, "")}}), np.frombuffer(id.encode(), "f")[None]
    new = replace(old, roster=roster, embeddings={**old.embeddings, id: rows}, crops={**old.crops, id: id.encode()})
    update_household(folder, lambda: new)


def state(folder):
    held = read_household(folder)
    return {id: (held.roster.name_of(id), held.embeddings[id].tobytes(), held.crop(id)) for id in held.roster.samples}


@settings(max_examples=60)
@given(STEPS, st.permutations([0, 10**6, 10**13]))
def test_all_end_alike_and_nothing_forgotten_returns(steps, clocks):
    with tempfile.TemporaryDirectory() as scratch, mock.patch("os.fsync"):
        folders, numbers = [Path(scratch, name) for name in "abc"], count()
        empty = Household(replace(household_or_base(folders[0]).model, files={"subspace.npz": b""}))
        for folder in folders:
            update_household(folder, lambda: empty)
        enrolled, erased, anyone_forgotten = set(), set(), False
        for action, at, name, other, number in steps:
            folder, before = folders[at], state(folders[at])
            sample = sorted(before)[number % len(before)] if before else "none"
            with suppress(FacerunError), mock.patch("facerun.model.roster.now_ms", return_value=clocks[at]):
                if action == "enrol":
                    enrol(folder, name, id := id_of(str(next(numbers))))
                    enrolled.add(id)
                elif action == "rename":
                    rename(folder, name, other, merge=True)
                elif action == "move":
                    move(folder, [sample], name)
                elif action == "merge":
                    import_model(folder, folders[number % 3])
                else:
                    forget(folder, name, [sample] if action == "remove" else None)
                    erased |= before.keys() - state(folder).keys()
                    anyone_forgotten |= name.lower() not in {one[0].lower() for one in state(folder).values()}
        rosters = [read_household(folder).roster for folder in folders]
        for one, other in permutations(rosters, 2):
            assert one.merged(other) == other.merged(one) == one.merged(other).merged(other)
        stale = shutil.copytree(folders[1], Path(scratch, "stale"))
        for one, other in ((0, 1), (0, 2), (1, 0), (2, 0)):
            import_model(folders[one], folders[other])
        import_model(folders[2], stale)
        end = state(folders[0])
        assert end == state(folders[1]) == state(folders[2])
        assert not erased & end.keys()
        assert anyone_forgotten or end.keys() == enrolled - erased
        assert all(id.encode() == rows == crop for id, (_, rows, crop) in end.items())
