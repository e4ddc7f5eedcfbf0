import numpy as np
import pytest

from facerun.pretrained.statistics import settings_from

SIZE = 400


def people(seed, similarity, camera):
    rng = np.random.default_rng(seed)
    faces = np.repeat(rng.standard_normal((80, SIZE)), 8, axis=0)
    rows = similarity * faces + rng.standard_normal((640, SIZE)) + camera * rng.standard_normal(SIZE)
    return rows.astype(np.float32), [str(index // 8) for index in range(640)]


def test_the_settings_recover_a_known_spread_and_a_cameras_mark():
    settings = settings_from(people(0, 0.5, 0), people(1, 1.5, 0.6), album_share=0.5)
    assert settings["slope"] == pytest.approx(SIZE**-0.5, rel=0.15)
    assert settings["level"] == pytest.approx(0, abs=0.02)
    # A probe is 0.36 / 3.61 camera, and a centre of five photos 0.36 / 2.81.
    assert settings["lifts"][1] == pytest.approx(0.36 / np.sqrt(3.61 * 2.81), rel=0.3)
    assert settings["likenesses"][0] < settings["likenesses"][1]
