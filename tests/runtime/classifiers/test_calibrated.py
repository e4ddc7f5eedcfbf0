import numpy as np
import pytest
from numpy.testing import assert_allclose

from facerun.classifiers import calibrated
from facerun.classifiers.gallery import Gallery

SIZE = 400
# Cosines between random directions are normal, with this spread.
RANDOM = {
    "level": 0,
    "slope": SIZE**-0.5,
    "typical": 0,
    "lifts": [0, 0],
    "likenesses": [0, 1],
    "lone_likeness": 1,
    "cohort_gain": 2,
    "most_lift": 1,
}


def gallery_of(rows, photos):
    return Gallery.of([f"{index // photos:03}" for index in range(len(rows))], list(rows[:, None]))


@pytest.mark.parametrize("false_accept", [0.1, 0.01])
@pytest.mark.parametrize("people", [1, 8, 100])
def test_the_chosen_share_of_strangers_is_named_whatever_the_household(people, false_accept):
    rng = np.random.default_rng(people)
    classify = calibrated.build(
        gallery_of(rng.standard_normal((3 * people, SIZE)), 3), "cosine", false_accept, **RANDOM
    )
    named = classify([rng.standard_normal((20_000, SIZE), np.float32)]).min(axis=1) < 1
    assert named.mean() == pytest.approx(false_accept, rel=0.25)


def test_a_camera_that_marks_everyone_raises_the_thresholds():
    rng = np.random.default_rng(0)
    marked = rng.standard_normal((5040, SIZE), np.float32) + 0.4 * rng.standard_normal(SIZE, np.float32)
    classify = calibrated.build(gallery_of(marked[:40], 5), "cosine", 0.01, **RANDOM)
    assert (classify([marked[40:]]).min(axis=1) < 1).mean() < 0.01


def test_the_nearest_is_the_highest_cosine_whatever_the_thresholds():
    rng = np.random.default_rng(1)
    gallery, probes = gallery_of(rng.standard_normal((30, 8)), 3), rng.standard_normal((500, 8), np.float32)
    classify = calibrated.build(gallery, "cosine", 0.01, **RANDOM | {"lifts": [0, 0.8]})
    assert np.ptp(classify.scales) > 0.2
    assert (classify([probes]).argmin(axis=1) == (probes @ classify.centres.T).argmax(axis=1)).all()


def test_self_similarity_is_the_best_leave_one_out_cosine():
    rng = np.random.default_rng(2)
    names, rows = list("abbcccddd"), rng.standard_normal((9, 5))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)

    def best(own):
        rests = [np.delete(own, index, axis=0).mean(axis=0) for index in range(len(own))]
        return max(photo @ rest / np.linalg.norm(rest) for photo, rest in zip(own, rests, strict=True))

    found = calibrated.centres_and_self_similarity(Gallery.of(names, list(rows[:, None])))[1]
    assert_allclose(found, [np.nan, best(rows[1:3]), best(rows[3:6]), best(rows[6:])], atol=1e-5)
