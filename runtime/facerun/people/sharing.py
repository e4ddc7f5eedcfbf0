"""What two devices give each other to share their people. Each keeps its own pipeline."""

from dataclasses import replace

from facerun.model.household import Household, household_or_base, read_household, update_household
from facerun.model.loaded import WatchedModel
from facerun.people.backup import to_zip
from facerun.people.changes import listed
from facerun.people.merging import differences, merged
from facerun.people.upgrading import lost_people

MAX_BYTES = 200_000_000


def present(model: WatchedModel) -> Household:
    """Once a service has had a model, a missing folder is an error and no empty household."""
    return (read_household if model.is_stored else household_or_base)(model.folder)


def shared_zip(household: Household) -> bytes:
    return to_zip(replace(household, model=replace(household.model, files={})))


def take_in(model: WatchedModel, theirs: Household, *, keep_crops: bool) -> list[str]:
    """Merge another device's people, and return notes."""
    notes: list[str] = []

    def change() -> Household:
        result, whole = merged(ours := present(model), theirs)
        notes.extend(differences(ours.roster, result.roster, result.roster))
        if lost := lost_people(whole, result.roster):
            notes.append(f"No crop was kept of {listed(lost)}, so they cannot join a device with another pipeline.")
        return result if keep_crops else replace(result, crops=ours.crops)

    if (own := present(model).roster).merged(theirs.roster) != own:
        update_household(model.folder, change)
    return notes
