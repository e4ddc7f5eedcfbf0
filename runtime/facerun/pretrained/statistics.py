"""Deriving the calibrated classifier's settings from how strangers score."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from facerun.classifiers.calibrated import centres_and_self_similarity
from facerun.classifiers.gallery import Gallery
from facerun.classifiers.metrics import unit
from facerun.core.arrays import Floats

PHOTOS, DRAWS = 5, 20
RATES = np.array([3e-2, 1e-2, 3e-3, 1e-3, 3e-4])
QUANTILES = np.array([-NormalDist().inv_cdf(rate) for rate in RATES])
# Frames of one moment share a room and a viewpoint as well as a camera, and so may a stranger.
MOMENT_SHARE = 1.9
COHORT_GAIN = 2.0  # An offset in strangers' mean score comes with a wider spread.

People = tuple[Floats, Sequence[str]]  # (photos, components) embeddings and their names


def _scores(embeddings: Floats, names: Sequence[str]) -> tuple[Floats, Floats]:
    """Enrol each person from five photos, many times over. Return strangers' Fisher z, and the own similarities."""
    rng, people = np.random.default_rng(0), np.unique(names, return_inverse=True)[1]
    scores, similarities = [], []
    for person in np.flatnonzero(np.bincount(people) >= PHOTOS):
        own, strangers = np.flatnonzero(people == person), unit(embeddings[people != person])
        rows = np.concatenate([rng.choice(own, PHOTOS, replace=False) for _ in range(DRAWS)])
        draws = [str(draw) for draw in np.repeat(np.arange(DRAWS), PHOTOS)]
        centres, similarity = centres_and_self_similarity(Gallery.of(draws, list(embeddings[rows, None])))
        scores.append(np.arctanh(strangers @ centres.T).ravel())
        similarities.append(similarity)
    return np.concatenate(scores), np.concatenate(similarities)


def settings_from(album: People, one_camera: People, album_share: float) -> dict[str, Any]:
    """Both sets must be of people that the projection was not fitted on.

    Varied photos do not prove that several cameras took them, so even an album gets `album_share` of the offset.
    """
    album_scores, album_similarity = _scores(*album)
    camera_scores, camera_similarity = _scores(*one_camera)
    tail = np.quantile(album_scores, 1 - RATES)
    slope, level = np.polyfit(QUANTILES, tail, 1)
    offset = max(0, float(np.mean(np.quantile(camera_scores, 1 - RATES) - tail)))
    similarities = np.sort([np.quantile(album_similarity, 0.25), *np.quantile(camera_similarity, (0.05, 0.7, 0.95))])
    offsets = [album_share * offset, offset, offset, MOMENT_SHARE * offset]
    return _settings(level, slope, np.median(album_scores), offsets, similarities.tolist())


def settings_from_synthetic(embeddings: Floats) -> dict[str, Any]:
    """For a network that nobody has measured, from its embeddings of synthetic faces, each a different person.

    They share one blur and one light, so they stand in for strangers at one camera, and need no offset.
    """
    cosines = (unit(embeddings) @ unit(embeddings).T)[np.triu_indices(len(embeddings), 1)]
    scores = np.arctanh(np.clip(cosines, -0.9999, 0.9999))
    return _settings(scores.mean(), scores.std(), scores.mean(), [0, 0], [0, 1])


def _settings(
    level: float, slope: float, typical: float, offsets: list[float], similarities: list[float]
) -> dict[str, Any]:
    numbers = {
        "level": level,
        "slope": slope,
        "typical": typical,
        "lifts": offsets,
        "likenesses": similarities,
        "lone_likeness": np.mean(similarities[-2:]),  # One photo may be from anywhere, that very spot included.
        "cohort_gain": COHORT_GAIN,
        "most_lift": 4.5 * slope,  # Twins, or one person under two names, must still get a name.
    }
    return {"false_accept": 0.01} | {
        key: np.round(np.asarray(value, float), 4).tolist() for key, value in numbers.items()
    }
