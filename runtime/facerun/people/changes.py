"""Listing, renaming, moving and forgetting. Each change is atomic, and concurrent ones take turns."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from facerun.classifiers.gallery import STRANGER
from facerun.core.errors import FacerunError
from facerun.core.names import clean_name, is_reserved
from facerun.model.folder import read_manifest, read_model
from facerun.model.household import Household, read_household, update_household
from facerun.model.roster import Roster


class NotFoundError(FacerunError):
    pass


class NameTakenError(FacerunError):
    def __init__(self, name: str) -> None:
        super().__init__(f"Someone is called {name!r} already. If the two are one person, add --merge.")
        self.name = name


@dataclass(frozen=True, slots=True)
class StoredSample:
    name: str | None  # None for a marked stranger's
    id: str
    person: str
    added: datetime | None  # None, like `source`, for one that was enrolled in format 1
    source: str | None

    def to_json(self) -> dict[str, Any]:
        added = self.added and self.added.isoformat(timespec="seconds")
        return {"name": self.name, "sample": self.id, "added": added, "source": self.source, "person": self.person}


def people(folder: Path) -> dict[str, int]:
    """Return the number of photos of each person."""
    return read_model(folder).gallery.photo_counts()


def samples(folder: Path, name: str | None) -> list[StoredSample]:
    """Return a person's samples, oldest first. None gives the marked strangers'."""
    return samples_in(read_household(folder).roster, name)


def samples_in(roster: Roster, name: str | None) -> list[StoredSample]:
    return [_described(roster, id) for id in roster.samples_of(_called(roster, name))]


def _described(roster: Roster, sample: str) -> StoredSample:
    entry = roster.samples[sample]
    added = datetime.fromtimestamp(entry.added / 1000).astimezone() if entry.added else None
    return StoredSample(roster.name_of(sample) or None, sample, entry.person, added, entry.source or None)


def rename(folder: Path, old: str, new: str, *, merge: bool = False) -> str:
    """Return the name as it is stored. With `merge`, someone who has it already and `old` become one person."""

    def change(household: Household) -> Roster:
        nonlocal new
        roster = household.roster
        theirs, holders = _called(roster, old), roster.called(clean_name(new))
        if holders and holders != theirs and not merge:
            raise NameTakenError(roster.names[holders[0]])
        new = clean_name(new) if holders == theirs else fit_name(roster, new)
        return roster.renamed(theirs, new)

    change_roster(folder, change)
    return new


def move(folder: Path, ids: Iterable[str], name: str | None) -> str | None:
    """Give samples, or all those of a person's id, to a new or known name, which is returned. None is a stranger."""
    wanted = list(ids)

    def change(household: Household) -> Roster:
        nonlocal name
        roster, name = household.roster, fit_name(household.roster, name) or None
        return roster.with_albums({name or STRANGER: {id: roster.samples[id] for id in _chosen(roster, wanted)}})

    change_roster(folder, change)
    return name


def forget(folder: Path, name: str | None, samples: Iterable[str] | None = None, *, force: bool = False) -> str | None:
    """Erase a person, or only some of their samples, and return their name. None stands for the marked strangers."""
    wanted = None if samples is None else list(samples)

    def change(household: Household) -> Roster:
        nonlocal name
        roster, ids = household.roster, _called(household.roster, name)
        name, theirs = name and roster.names[ids[0]], roster.samples_of(ids)
        going = theirs if wanted is None else _chosen(roster, wanted)
        for id in set(going) - set(theirs):
            raise NotFoundError(f"The sample {id} is {roster.name_of(id) or 'a stranger'}'s. Give that name instead.")
        if wanted is not None and len(going) < len(theirs):
            return roster.without(going)
        if household.fitted_on & set(going) and not force:
            raise FacerunError(
                f"This {household.model.recipe.pipeline} model was fitted on photos of {name!r}, so only the trainer "
                "can remove every trace. Add --force, then run 'facetrain train' again without their photos."
            )
        return roster.without(ids if name or wanted is None else going)

    change_roster(folder, change)
    return name


def fit_name(roster: Roster, name: str | None) -> str:
    """Return a name that samples may be given to: in the spelling that it has already, if it has one."""
    if name is None:
        return STRANGER
    if holders := roster.called(name := clean_name(name)):
        return roster.names[holders[0]]
    if is_reserved(name):
        raise FacerunError(f"{name!r} is the word for a face with no name. Choose a name, or mark them as a stranger.")
    return name


def change_roster(folder: Path, change: Callable[[Household], Roster]) -> None:
    read_manifest(folder)  # Where there is no model, no folder is made.
    update_household(folder, lambda: replace(household := read_household(folder), roster=change(household)))


def listed(names: Iterable[str]) -> str:
    return ", ".join(sorted({name or "marked strangers" for name in names}))


def counts(roster: Roster) -> Counter[str]:
    return Counter(map(roster.name_of, roster.samples))


def _called(roster: Roster, name: str | None) -> list[str]:
    if name is None:
        return roster.called(STRANGER)
    if ids := roster.called(name := clean_name(name)):
        return ids
    raise NotFoundError(
        f"Nobody is called {name!r}. Known people: {listed(filter(None, roster.names.values())) or 'none'}."
    )


def _chosen(roster: Roster, ids: list[str]) -> list[str]:
    ids = [id.strip().lower() for id in ids]
    for id in ids:
        if id not in roster.samples and id not in roster.people:
            raise NotFoundError(f"There is no sample {id!r}. 'facerun people NAME' lists them.")
    return [id for id, entry in roster.samples.items() if id in ids or entry.person in ids]
