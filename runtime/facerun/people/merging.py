"""Bringing another folder's or a backup's people into a model folder."""

from dataclasses import replace
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.model.folder import DamagedModelError, has_model
from facerun.model.household import Household, read_household, update_household
from facerun.model.roster import Roster
from facerun.people.backup import opened_backup
from facerun.people.changes import listed
from facerun.people.upgrading import carried, dropped_notes, lost_people


def import_model(folder: Path, source: Path, *, replace: bool = False, keep_crops: bool = True) -> list[str]:
    """Merge a model folder or a backup into `folder`, or with `replace` put it in its place. Return notes."""
    if source.is_file():
        with opened_backup(source) as theirs:
            return merge_into(folder, theirs, replacing=replace, keep_crops=keep_crops)
    if not has_model(source):
        raise FacerunError(f"No model in {source}. Give a model folder, or a file that 'facerun backup' wrote.")
    return merge_into(folder, read_household(source), replacing=replace, keep_crops=keep_crops)


def merge_into(
    folder: Path,
    theirs: Household,
    *,
    replacing: bool = False,
    keep_crops: bool = True,
    on_their_pipeline: bool = False,
) -> list[str]:
    notes: list[str] = []

    def change() -> Household:
        ours = present_household(folder, replacing=replacing)
        if ours is None:
            result = theirs
        else:
            pairs = [(theirs, ours)] if on_their_pipeline else [(theirs, ours), (ours, theirs)]
            result = _in_place_of(ours, theirs) if replacing else _merged_on_best_pipeline(pairs, notes)
            notes.extend(differences(ours.roster, theirs.roster, result.roster))
        return result if keep_crops else replace(result, crops=ours.crops if ours else {})

    update_household(folder, change)
    return notes


def present_household(folder: Path, *, replacing: bool) -> Household | None:
    try:
        return read_household(folder) if has_model(folder) else None
    except DamagedModelError as error:
        if replacing:
            return None
        raise FacerunError(
            f"{error.path} is damaged, and the folder may hold enrolled people. To overwrite it, add --replace."
        ) from None


def _in_place_of(ours: Household, theirs: Household) -> Household:
    """Return `theirs`, as a change that is later than all of ours, so that no merge undoes it."""
    own, new = ours.roster, theirs.roster
    roster = own.merged(Roster(removed=new.removed)).only(new.samples)
    stamp = own.stamp()
    people = {id: person._replace(named=stamp, name=new.names[id]) for id, person in new.people.items()}
    return replace(theirs, roster=roster.with_records(people, new.samples))


def merged(keeper: Household, other: Household) -> tuple[Household, Roster]:
    """Return both households on the first one's pipeline, and the roster that they would have if all had crops."""
    whole = keeper.roster.merged(other.roster)
    embeddings = {**keeper.embeddings, **carried(other, keeper.model, whole.samples.keys() - keeper.embeddings.keys())}
    crops = {**other.crops, **{id: at for id, at in keeper.crops.items() if keeper.has_crop(id)}}
    return replace(keeper, roster=whole.only(embeddings), embeddings=embeddings, crops=crops), whole


def _merged_on_best_pipeline(pairs: list[tuple[Household, Household]], notes: list[str]) -> Household:
    """The pipeline that was chosen later holds, unless that would cost someone who has no crop."""
    lost: set[str] = set()
    for keeper, other in sorted(pairs, key=lambda pair: -pair[0].chosen):
        result, whole = merged(keeper, other)
        if not (missing := lost_people(whole, result.roster)):
            notes += dropped_notes(whole, result.roster)
            if keeper.model.space != other.model.space:
                notes.append(f"The two had different pipelines. Everybody is now on {keeper.model.recipe.pipeline}.")
            if keeper.fitted_on and lost_people(keeper.roster, whole):
                notes.append("The subspace was fitted on someone who is forgotten. To remove that trace, train again.")
            return replace(result, roster=_without_outdated(result.roster))
        lost |= missing
    raise FacerunError(
        f"The two have different pipelines, and no crop was kept of {listed(lost)}, so nothing has changed. "
        "Enrol a photo or two of those on one side, or add --replace to drop the people who are here."
    )


def _without_outdated(roster: Roster) -> Roster:
    """What format 1 had from the trainer gives way to a later training, whose ids are others for the same photos."""
    trained = {id: entry for id, entry in roster.samples.items() if entry.trained}
    again = {roster.name_of(id) for id, entry in trained.items() if entry.added}
    outdated = {id for id, entry in trained.items() if not entry.added and roster.name_of(id) in again}
    return roster.only(roster.samples.keys() - outdated)


def differences(own: Roster, theirs: Roster, result: Roster) -> list[str]:
    names = set(result.names.values())
    new = {name for name, album in result.albums if own.samples.keys().isdisjoint(album)} - set(own.names.values())
    lines = {
        "New here": new,
        "No longer here": lost_people(own, result) - names,
        "Left out, as they were forgotten here": lost_people(theirs, result) - names,
    }
    return [f"{heading}: {listed(who)}." for heading, who in lines.items() if who]
