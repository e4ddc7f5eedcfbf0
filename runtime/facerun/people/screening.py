"""Deciding which faces are the person's, before anything is saved. The trainer, `enroll` and the page all ask here.

The numbers are mean cosines between the default pipeline's embeddings; `scripts/measure people` checks them.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from facerun.classifiers.gallery import Gallery
from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats
from facerun.model.household import Household
from facerun.model.matcher import Matcher
from facerun.people.candidates import Candidate, FaceReader, Sighted, reference
from facerun.people.grouping import group_faces

USUAL_LENGTH = 0.6  # The bars are for a face of this confidence. One that is less sure agrees less with anybody.
AGREES = 0.2  # with a person's other photos, where those are as varied as an album's
# Photos that are more alike than an album's share a camera, and a stranger may share it too.
ALBUM, CAMERA_GAIN = 0.4, 0.7
MAX_BAR, MAX_BAR_LATER = 0.42, 0.3  # among photos that are given together, and against those enrolled earlier
ONE_PERSON = 0.45
MAX_COMPARED = 12  # crops of one person that are embedded again for screening
SORT = "'facetrain sort' puts an album into one folder a person"
UNLIKE = "it does not look like the other photos"


@dataclass(frozen=True, slots=True)
class Screening:
    fates: list[Candidate | str]  # for each photo, the person's face or why it is left out
    refusal: str | None = None  # why none of it may be saved; without a full stop
    lookalike: str | None = None  # who else the face passes for, which is for the caller to judge

    @property
    def signatures(self) -> list[Floats]:
        return [face.signature for face in self.fates if isinstance(face, Candidate)]


class Known:
    """The people who are enrolled, or about to be, by the signatures of their photos."""

    def __init__(self, albums: Mapping[str, Sequence[Floats]]) -> None:
        self.albums = {name: unit(np.concatenate(album)) for name, album in albums.items() if album}
        gallery = Gallery.of_albums([(name, albums[name]) for name in self.albums])
        self._matcher = Matcher(replace(reference()[0], gallery=gallery))
        self._means = np.array([album.mean(axis=0) for album in self.albums.values()])

    @classmethod
    def of(cls, household: Household) -> "Known":
        """On another pipeline than the default, people who have no crop are left out."""
        albums = {name: album for name, album in household.roster.albums if name}
        if household.model.space == reference()[0].space:
            return cls({name: [household.embeddings[id] for id in album] for name, album in albums.items()})
        reader, samples = FaceReader(reference()[1].geometry), household.roster.samples

        def signatures(album: list[str]) -> list[Floats]:
            crops = (reader.crop(household.crop(id), cropped=samples[id].cropped) for id in album[-MAX_COMPARED:])
            return [face.signature for seen in crops for face in seen.faces]

        return cls({name: signatures(album) for name, album in albums.items()})

    def rival(self, face: Candidate, name: str | None, own_cosine: float) -> str | None:
        """Return who else a face would be taken for, if it is more like them than `own_cosine`."""
        if not self.albums.keys() - {name}:
            return None
        others, names = np.array([other != name for other in self.albums]), list(self.albums)
        cosines = np.where(others, self._means @ unit(face.signature[0]), -1)
        best = int(cosines.argmax())
        passes = cosines[best] >= ONE_PERSON or self._matcher.distances(face.signature)[best] < self._matcher.threshold
        return names[best] if passes and cosines[best] > own_cosine else None


def screen(
    photos: Sequence[Sighted],
    known: Known,
    name: str | None,
    *,
    force: bool = False,
    is_known: bool = True,
    majority: float = 0.5,
) -> Screening:
    """Find the one person whom more than the share `majority` of the photos show, and compare them with `known`.

    Unless `is_known`, what that holds under their own name is no evidence on them.
    """
    fates: list[Candidate | str] = [photo.problem or photo.faces[0].reject_reason or UNLIKE for photo in photos]
    places, faces = _usable(photos, fates)
    if not faces:
        return Screening(fates)
    signatures = unit(np.concatenate([face.signature for face in faces]))
    own = known.albums.get(name) if name and is_known else None
    alone = [photos[at].heads == 1 and face is photos[at].faces[0] for at, face in zip(places, faces, strict=True)]
    sureness = np.array([np.linalg.norm(face.signature) for face in faces]) / USUAL_LENGTH
    rows, refusal = _subject(signatures, sureness, places, alone, own, name, majority)
    if force:
        rows, refusal = _one_a_photo(signatures, places, signatures[rows] if rows else own), None
    for at in {at for at in places if fates[at] == UNLIKE and photos[at].heads > 1}:
        fates[at] = f"it has {photos[at].heads} faces, and none is surely theirs; crop it"
    total, earlier, rivals, chosen = signatures[rows].sum(axis=0), Counter[str](), [], set(rows)
    for row, face in enumerate(faces):
        peers = (signatures[row] @ total - 1) / (len(rows) - 1) if row in chosen and len(rows) > 1 else -1
        rival = known.rival(face, name, -1 if own is None else float((own @ signatures[row]).mean()))
        misfiled = rival and len(rows) > 2 and known.rival(face, name, float(peers))
        if row in chosen:
            earlier.update([rival] if rival else [])
            fates[places[row]] = face
        if misfiled and (row in chosen or alone[row]) and not force:
            rivals.append((places[row], rival))
    lookalike = next((other for other, count in earlier.most_common(1) if 2 * count >= len(rows)), None)
    for at, rival in rivals:
        if rival != lookalike:
            fates[at] = f"{UNLIKE}, and looks like {rival}"
    return Screening(fates, refusal, lookalike)


def _usable(photos: Sequence[Sighted], fates: list[Candidate | str]) -> tuple[list[int], list[Candidate]]:
    """Return the clear faces and their photos. A second copy of a photo has no vote."""
    first: dict[str, int] = {}
    for at, photo in enumerate(photos):
        if photo.faces and first.setdefault(photo.digest, at) != at:
            fates[at] = "it is a copy of another photo"
    pairs = [(at, face) for at in first.values() for face in photos[at].faces if not face.reject_reason]
    return [at for at, _ in pairs], [face for _, face in pairs]


def _subject(
    signatures: Floats,
    sureness: Floats,
    places: list[int],
    alone: list[bool],
    own: Floats | None,
    name: str | None,
    majority: float,
) -> tuple[list[int], str | None]:
    """Return the rows of the person who is meant, or why there is no telling."""
    first, *others = (group.tolist() for group in group_faces(signatures, AGREES, np.array(places)))
    if len(first) > 1:  # A poor view of the person may have stayed alone.
        agreeing = (signatures @ signatures[first].mean(axis=0)) >= AGREES * sureness
        first += [group[0] for group in others if len(group) == 1 and agreeing[group[0]]]
    groups = [_pruned(signatures, sureness, group) for group in (first, *others)]
    groups = [_best_of_each(signatures, places, group, signatures[group]) for group in groups]
    groups.sort(key=lambda group: (-len(group), -sum(alone[row] for row in group)))
    frequent = [group for group in groups if len(group) > majority * len(set(places))]
    if own is not None:
        bar = min(_bar(own), MAX_BAR_LATER)
        # A group's mean is far steadier than one photo's cosine, so a varied group gets the benefit of its variety.
        scores = [
            (float((signatures[group] @ own.T).mean()) - min(bar, _bar(signatures[group]) if group[1:] else 1), group)
            for group in frequent or groups
        ]
        margin, rows = max(scores)
        return (rows, None) if margin >= 0 else ([], f"This does not look like {name}, who is enrolled already")
    if not frequent:
        return [], f"These show more than one person, and nobody is in most of them. {SORT}"
    votes = [(sum(alone[row] for row in group), len(group)) for group in frequent]
    is_confirmed = votes[0][0] or votes[0][1] > 1
    if not is_confirmed or (votes[1:] and votes[0][0] <= votes[1][0] and votes[0][1] < 1.5 * votes[1][1]):
        return [], f"There are several faces, and no telling which is meant. Add a photo of them alone; {SORT}"
    return frequent[0], None


def _bar(album: Floats) -> float:
    """Return how well a face must agree with these."""
    total, count = album.sum(axis=0), len(album)
    cohesion = (total @ total - count) / (count * (count - 1)) if count > 1 else 0
    return min(AGREES + CAMERA_GAIN * max(float(cohesion) - ALBUM, 0), MAX_BAR)


def _pruned(signatures: Floats, sureness: Floats, rows: list[int]) -> list[int]:
    while len(rows) > 2:
        cosines = (signatures[rows] @ signatures[rows].sum(axis=0) - 1) / (len(rows) - 1) / sureness[rows]
        rest = rows[: (worst := int(cosines.argmin()))] + rows[worst + 1 :]
        if cosines[worst] >= _bar(signatures[rest]):
            break
        rows = rest
    return rows


def _one_a_photo(signatures: Floats, places: list[int], like: Floats | None) -> list[int]:
    """Return each photo's face that is most like these, or else its largest."""
    return _best_of_each(signatures, places, list(range(len(places))), 0 * signatures[:1] if like is None else like)


def _best_of_each(signatures: Floats, places: list[int], rows: list[int], like: Floats) -> list[int]:
    ranked = np.array(rows)[np.argsort(-(signatures[rows] @ like.sum(axis=0)), kind="stable")].tolist()
    return sorted({places[row]: row for row in reversed(ranked)}.values())
