"""The faces of past visits: which strangers are one person, and which visits show someone who is forgotten."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats
from facerun.history.store import History, views_of
from facerun.people.candidates import FaceReader, reference
from facerun.people.grouping import group_faces

RETURNING = 0.5  # the mean cosine between one stranger's visits; naming one names all, so it is strict
MAX_TRAIT = 3.5  # Babies, and faces in masks or sunglasses, are too alike to group.
MAX_GROUPED = 2000  # of the latest visits by strangers
LIKE_THEM, VERY_LIKE = 0.33, 0.55  # on average, or like any one view: enough to erase a stranger's visit


def signatures(history: History, numbers: Sequence[int]) -> dict[int, Floats]:
    """Return the visits' unit embeddings in the default pipeline, working out and keeping those that are missing."""
    space, wanted = reference()[0].space, set(numbers)

    def stored(sql: Connection) -> dict[int, bytes]:
        query = "SELECT number, embedding FROM signatures WHERE number >= ? AND space = ?"
        return {
            number: data for number, data in sql.execute(query, (min(wanted, default=0), space)) if number in wanted
        }

    found = history.database(stored)
    missing = sorted(wanted - found.keys())
    for start in range(0, len(missing), 100):  # The file is not held while the network runs.
        found |= _worked_out(history, missing[start : start + 100], space)
    return {number: unit(np.frombuffer(data, np.float16).astype(np.float32)) for number, data in found.items()}


def _worked_out(history: History, numbers: list[int], space: str) -> dict[int, bytes]:
    views = history.database(lambda sql: {number: jpeg for number in numbers for jpeg in views_of(sql, number)[:1]})
    reader = FaceReader(reference()[1].geometry)
    faces = ((number, face) for number, jpeg in views.items() for face in reader.crop(jpeg).faces)
    new = {number: face.signature.astype(np.float16).tobytes() for number, face in faces}
    query = "INSERT OR REPLACE INTO signatures SELECT number, ?, ? FROM visits WHERE number = ?"
    history.database(lambda sql: sql.executemany(query, [(space, data, number) for number, data in new.items()]))
    return new


def returning_strangers(history: History) -> list[list[str]]:
    """Return the ids of the visits of each stranger who has come more than once, newest first."""
    query = "SELECT number, id FROM visits WHERE name IS NULL AND clear ORDER BY arrived DESC LIMIT ?"
    ids = dict(history.database(lambda sql: sql.execute(query, (MAX_GROUPED,)).fetchall()))
    if len(ids) < 2:
        return []
    found, traits = signatures(history, list(ids)), np.array(reference()[0].recipe.classifier_settings["traits"], "f")
    numbers = [number for number in ids if number in found and (traits @ found[number]).max() < MAX_TRAIT]
    groups = group_faces(np.array([found[number] for number in numbers]), RETURNING) if numbers else []
    return [[ids[numbers[row]] for row in group] for group in groups if len(group) > 1]


def showing(history: History, albums: Sequence[Floats], numbers: Sequence[int]) -> set[int]:
    """Return those of the visits that show the person of one of the albums, each of which holds unit embeddings."""
    found = signatures(history, numbers)
    if not found:
        return set()
    faces, is_theirs = np.array(list(found.values())), np.zeros(len(found), bool)
    for album in albums:
        cosines = faces @ album.T
        is_theirs |= (cosines.mean(axis=1) > LIKE_THEM) | (cosines.max(axis=1) > VERY_LIKE)
    if is_theirs.any():  # Those visits know the person as this camera sees them.
        is_theirs |= (faces @ faces[is_theirs][-200:].T).max(axis=1) > VERY_LIKE
    return {number for number, theirs in zip(found, is_theirs, strict=True) if theirs}
