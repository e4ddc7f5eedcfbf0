import numpy as np
import pytest

from facerun.sources.frames import Framing, Pace


@pytest.mark.parametrize(("camera_fps", "limit"), [(30, 15), (25, 10), (15, 15), (10, 15), (30, 2), (30, None)])
def test_pace_gives_the_lower_of_the_two_rates_despite_jitter(camera_fps, limit):
    times_s = (np.arange(20 * camera_fps) + np.random.default_rng(0).uniform(0, 0.2, 20 * camera_fps)) / camera_fps
    pace = Pace(limit)
    assert sum(map(pace.admits, times_s)) == pytest.approx(20 * min(camera_fps, limit or camera_fps), abs=1)


def test_size_shrinks_without_stretching_and_comes_before_the_turn():
    framing = Framing((640, 480), rotate=90)
    assert framing.shape(np.zeros((1080, 1920, 3), np.uint8)).shape == (640, 360, 3)
    assert framing.shape(np.zeros((240, 320), np.uint8)).shape == (320, 240)
