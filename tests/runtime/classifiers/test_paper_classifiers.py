from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance

from facerun.classifiers import bhattacharyya, match, nc, nfl, nn
from facerun.classifiers.gallery import Gallery

METRICS = {
    "l1": distance.cityblock,
    "l2": distance.euclidean,
    "cosine": distance.cosine,
    "chi2": lambda a, b: sum((x - y) ** 2 / (x + y) for x, y in zip(a, b, strict=True) if x + y),
}


def gallery_of(people):
    photos = [(name, np.atleast_2d(np.float32(rows))) for name, own in people.items() for rows in own]
    return Gallery.of([name for name, _ in photos], [rows for _, rows in photos])


def histograms(count, width, seed):
    values = np.random.default_rng(seed).random((count, width), np.float32)
    return values * (values > 0.3)


PEOPLE = {"a": histograms(4, 12, 0), "b": histograms(1, 12, 1), "c": histograms(3, 12, 2)}
PROBES = histograms(5, 12, 3)


def feet(own, probe):
    lines = [(a, b - a) for a, b in combinations(own, 2)]
    return [a + (probe - a) @ step / (step @ step) * step for a, step in lines] or own


@pytest.mark.parametrize(
    ("classifier", "targets", "metric"),
    [
        (classifier, targets, metric)
        for classifier, targets in ((nn, lambda own, _: own), (nc, lambda own, _: [own.mean(axis=0)]), (nfl, feet))
        for metric in METRICS
        if (classifier, metric) != (nfl, "chi2")
    ],
)
def test_distances_equal_the_definition(classifier, targets, metric):
    expected = [[min(METRICS[metric](x, t) for t in targets(own, x)) for own in PEOPLE.values()] for x in PROBES]
    assert_allclose(classifier.build(gallery_of(PEOPLE), metric)(list(PROBES[:, None])), expected, atol=1e-5)


@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_the_worked_feature_line(metric):
    assert nfl.build(gallery_of({"a": [[0, 0], [2, 0]]}), metric)([np.float32([[3, 4]])]) == pytest.approx(4)


def test_a_line_through_equal_samples_is_that_point():
    assert nfl.build(gallery_of({"a": [[1, 1], [1, 1]]}), "l2")([np.float32([[4, 5]])]) == pytest.approx(5)


@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_a_gallery_of_many_blocks_gives_the_same_distances(metric):
    people, probe = {name: histograms(8, 20_000, seed) for seed, name in enumerate("ab")}, histograms(1, 20_000, 9)
    for classifier, targets in ((nn, lambda own, _: own), (nfl, feet)):
        expected = [min(METRICS[metric](probe[0], t) for t in targets(own, probe[0])) for own in people.values()]
        assert_allclose(classifier.build(gallery_of(people), metric)([probe])[0], expected, rtol=1e-4)


def test_the_worked_bhattacharyya_distance():
    classify = bhattacharyya.build(gallery_of({"N(2, 4)": [[[0], [4]]]}), "none", shrinkage=0)
    assert classify([np.float32([[-1], [1]])]) == pytest.approx(0.311572, abs=1e-6)


def test_bhattacharyya_equals_the_definition_with_fewer_keypoints_than_dimensions():
    gallery = gallery_of({"a": [PEOPLE["a"]]})
    floor = 0.3 * PEOPLE["a"].var(axis=0).mean() * np.eye(12)
    one, other = (0.7 * np.cov(rows.T, bias=True) + floor for rows in (PEOPLE["a"], PROBES))
    gap, joint, det = PEOPLE["a"].mean(axis=0) - PROBES.mean(axis=0), (one + other) / 2, np.linalg.det
    expected = gap @ np.linalg.solve(joint, gap) / 8 + np.log(det(joint) / np.sqrt(det(one) * det(other))) / 2
    assert bhattacharyya.build(gallery, "none", shrinkage=0.3)([PROBES]) == pytest.approx(expected, rel=1e-4)


def test_bhattacharyya_tells_clouds_with_one_mean_apart_by_their_spread():
    rng = np.random.default_rng(0)
    wide, tall = (rng.normal(size=(2, 60, 2)) * scale for scale in ((3, 1), (1, 3)))
    classify = bhattacharyya.build(gallery_of({"tall": tall[:1], "wide": wide[:1]}), "none", shrinkage=0.1)
    table = classify([np.float32(tall[1]), np.float32(wide[1]), np.zeros((1, 2), np.float32)])
    assert table[:2].argmin(axis=1).tolist() == [0, 1]
    assert np.isfinite(table).all()


def test_match_averages_the_best_cosines_and_distrusts_few_keypoints():
    gallery = gallery_of({"a": [[[1, 0], [0, 2]]], "b": [[[1, 1]]]})
    probe = np.float32([[3, 0], [0, 1]])
    assert_allclose(match.build(gallery, "cosine", least_keypoints=1)([probe]), [[0, 1 - 0.5**0.5]], atol=1e-6)
    assert match.build(gallery, "cosine", least_keypoints=4)([probe])[0, 0] == pytest.approx(0.5)
