"""Moving everybody to another pipeline, by embedding their crops again."""

from collections.abc import Callable, Iterable
from pathlib import Path

from facerun.core.arrays import Floats
from facerun.core.errors import FacerunError, UsageError
from facerun.core.network import shipped
from facerun.model.embedder import Embedder
from facerun.model.folder import CROPS, read_manifest
from facerun.model.household import Household, read_household, update_household
from facerun.model.model import DEFAULT_PIPELINE, Model
from facerun.model.roster import Roster
from facerun.people.changes import counts, listed
from facerun.pretrained.bases import NEED_WEIGHTS, SHIPPED, base_model, check_weights
from facerun.pretrained.networks import Feeding
from facerun.vision.crop import from_jpeg, view_in
from facerun.vision.detect import Detector


class CroplessError(FacerunError):
    def __init__(self, who: str) -> None:
        super().__init__(
            f"No crop was kept of {who}, so nothing has changed. Enrol a photo or two of each and upgrade again, "
            "or add --force to go on without them."
        )
        self.who = who


def upgrade(
    folder: Path, pipeline: str = DEFAULT_PIPELINE, weights: Path | None = None, *, force: bool = False
) -> list[str]:
    """Return notes for the user. With `force`, people who have no crop are dropped."""
    if pipeline not in (*SHIPPED, *NEED_WEIGHTS):
        raise UsageError(
            f"upgrade takes {', '.join((*SHIPPED, *NEED_WEIGHTS))}. For one of the papers' pipelines, run: "
            "facetrain train MODEL --pipeline NAME --out MODEL"
        )
    check_weights(pipeline, weights)
    rate = read_manifest(folder)["recipe"]["classifier_settings"].get("false_accept", 0.01)
    crops = folder / CROPS
    model = base_model(pipeline, weights, rate, Feeding(photos=crops if crops.is_dir() else None))
    notes: list[str] = []

    def change() -> Household:
        old = read_household(folder)
        embeddings = carried(old, model, old.roster.samples)
        roster = old.roster.only(embeddings)
        if (lost := lost_people(old.roster, roster)) and not force:
            raise CroplessError(listed(lost))
        notes.extend(dropped_notes(old.roster, roster))
        return Household(model, roster, embeddings, old.crops, chosen=max(old.chosen + 1, roster.stamp()))

    update_household(folder, change)
    return notes


def better_default(model: Model) -> str | None:
    """Return advice, if the default would serve better. A network of the user's own is theirs to judge."""
    if model.recipe.pipeline in NEED_WEIGHTS or model.space == read_manifest(shipped(DEFAULT_PIPELINE))["space"]:
        return None
    return f"A better default is available than this {model.recipe.pipeline} model. 'facerun upgrade' moves to it."


def carried(household: Household, model: Model, samples: Iterable[str]) -> dict[str, Floats]:
    """Return these samples' embeddings for another model, less those that need a crop and have none."""
    if household.model.space == model.space:
        return {id: household.embeddings[id] for id in samples}
    embed, entries = crop_embedder(model), household.roster.samples
    return {id: rows for id in samples if (rows := embed(household.crop(id), entries[id].cropped)) is not None}


def crop_embedder(model: Model) -> Callable[[bytes | None, bool], Floats | None]:
    embedder, detector = Embedder(model), Detector()

    def embed(jpeg: bytes | None, cropped: bool) -> Floats | None:
        if (crop := from_jpeg(jpeg)) is None:
            return None
        rows = embedder(view_in(crop, embedder.geometry, detector, cropped=cropped).chip)
        return rows if len(rows) else None

    return embed


def lost_people(before: Roster, after: Roster) -> set[str]:
    """Return the names of those who have no sample left."""
    return {name for name, album in before.albums if after.samples.keys().isdisjoint(album)}


def dropped_notes(before: Roster, after: Roster) -> list[str]:
    dropped = counts(before) - counts(after)
    listing = ", ".join(f"{count} of {name or 'marked strangers'}" for name, count in sorted(dropped.items()))
    return [f"Dropped samples that have no crop: {listing}."] if dropped else []
