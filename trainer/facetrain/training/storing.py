"""Putting a trained model into a folder, with nobody lost who is there already."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.model.household import Household, update_household
from facerun.model.roster import Entry, Roster, now_ms
from facerun.people.changes import listed
from facerun.people.merging import merge_into, present_household
from facerun.people.upgrading import carried, dropped_notes, lost_people
from facetrain.training.train import Training


def store(
    folder: Path, training: Training, *, cropped: bool = False, replacing: bool = False, keep_crops: bool = True
) -> list[str]:
    """The photos take the place of the last training's. What was enrolled or corrected since stays. Return notes."""
    notes: list[str] = []

    def change() -> Household:
        old = present_household(folder, replacing=replacing) or Household(training.model)
        fresh, before = {photo.sample: photo for photo in training.photos}, old.roster
        roster = _with_photos(before.only(fresh) if replacing else before, training, cropped)
        retrained = {roster.name_of(id) for id in fresh}
        others = {id: entry for id, entry in roster.samples.items() if id not in fresh}
        roster = roster.without(id for id in others if others[id].trained and roster.name_of(id) in retrained)
        enrolled_here = {roster.name_of(id) for id, entry in others.items() if not entry.trained}
        if absent := set(roster.names.values()) - retrained - enrolled_here:
            raise FacerunError(
                f"{folder} has people who are not in these photos: {listed(absent)}. Nothing has changed. Add their "
                "photos, 'facerun forget' them first, choose another --out, or add --replace to drop them."
            )
        embeddings = carried(old, training.model, roster.samples.keys() - fresh.keys())
        embeddings |= {id: photo.embedding for id, photo in fresh.items()}
        kept = roster.only(embeddings)
        _refuse_loss(roster, kept, folder)
        notes.extend(_notes(before, roster, kept, training))
        crops = {id: photo.crop for id, photo in fresh.items() if keep_crops and not old.has_crop(id)}
        return _household(training, kept, replace(old, embeddings=embeddings, crops={**old.crops, **crops}))

    update_household(folder, change)
    return notes


def store_from_crops(folder: Path, training: Training, source: Household, *, replacing: bool = False) -> list[str]:
    """Store a model that was trained on the crops of `source`, whose ids it keeps."""
    embeddings = {photo.sample: photo.embedding for photo in training.photos}
    embeddings |= carried(source, training.model, source.roster.samples.keys() - embeddings.keys())
    kept = source.roster.only(embeddings)
    if not replacing:
        _refuse_loss(source.roster, kept, folder)
    household = _household(training, kept, replace(source, embeddings=embeddings))
    return merge_into(folder, household, replacing=replacing, on_their_pipeline=True)


def _household(training: Training, roster: Roster, old: Household) -> Household:
    fitted_on = frozenset(photo.sample for photo in training.photos if training.model.fitted_on_household)
    return Household(training.model, roster, old.embeddings, old.crops, fitted_on, max(old.chosen + 1, now_ms()))


def _with_photos(roster: Roster, training: Training, cropped: bool) -> Roster:
    albums, now = defaultdict[str, dict[str, Entry]](dict), now_ms()
    for number, photo in enumerate(training.photos):
        albums[photo.name][photo.sample] = Entry(0, now + number, "", photo.path.name, cropped, trained=True)
    gifts: dict[str, dict[str, Entry]] = {}
    for name, album in albums.items():
        # Someone who has been renamed since the last training is known by their photos.
        renamed = [] if roster.called(name) else [roster.name_of(id) for id in album if id in roster.samples]
        holder = max(filter(None, renamed), key=renamed.count, default=name)
        gifts[holder] = gifts.get(holder, {}) | {id: entry for id, entry in album.items() if id not in roster.samples}
    return roster.with_albums(gifts)


def _refuse_loss(whole: Roster, kept: Roster, folder: Path) -> None:
    if lost := lost_people(whole, kept):
        raise FacerunError(
            f"No crop was kept of {listed(lost)}, so they cannot move to this model, and {folder} has not changed. "
            "Add or enrol photos of them, choose another --out, or add --replace to drop them."
        )


def _notes(before: Roster, whole: Roster, kept: Roster, training: Training) -> list[str]:
    fresh = {photo.sample: photo for photo in training.photos}
    lines = {
        "Kept what was enrolled on the device": {kept.name_of(id) for id in kept.samples.keys() - fresh.keys()},
        "Dropped": lost_people(before, kept) - set(kept.names.values()),
        "Kept your corrections": {
            f"{photo.name} as {kept.name_of(id) or 'a stranger'}"
            for id, photo in fresh.items()
            if kept.samples[id].person not in kept.called(photo.name)
        },
        "Back, although removed here before; delete the photos to keep them out": {
            f"{photo.name}'s {photo.path.name}"
            for id, photo in fresh.items()
            if id in before.removed and id not in before.samples
        },
    }
    return [f"{heading}: {listed(who)}." for heading, who in lines.items() if who] + dropped_notes(whole, kept)
