"""Taking one change back, while keeping those that were made since."""

from dataclasses import dataclass, replace
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.model.household import Household, read_household, update_household
from facerun.model.roster import Roster


@dataclass(frozen=True, slots=True)
class Undo:
    before: Household  # with the crops of the samples that the change removed in memory
    after: Roster
    leaves_marks: bool = True  # False for a merge, whose samples are still wanted where they came from

    def apply(self, folder: Path) -> None:
        update_household(folder, lambda: self._undone(read_household(folder)))

    def _undone(self, household: Household) -> Household:
        was, became, now = self.before.roster, self.after, household.roster
        people = {id: one for id, one in was.people.items() if became.people.get(id) != one}
        samples = {id: one for id, one in was.samples.items() if became.samples.get(id) != one}
        owners = {*people, *(entry.person for entry in samples.values())}
        forgotten = {id for id in (*owners, *samples) if now.removed.get(id) != became.removed.get(id)}
        if forgotten or self.before.model.space != household.model.space:
            raise FacerunError("That can no longer be undone, since the people or the pipeline have changed.")
        stamp = now.stamp()
        people = {id: was.people[id]._replace(named=stamp) for id in owners if id in people or id not in now.people}
        roster, added = now.with_records(people, samples), became.samples.keys() - was.samples.keys()
        roster = roster.without(added) if self.leaves_marks else roster.only(roster.samples.keys() - added)
        embeddings, crops = {**self.before.embeddings, **household.embeddings}, {**self.before.crops, **household.crops}
        return replace(household, roster=roster, embeddings=embeddings, crops=crops)
