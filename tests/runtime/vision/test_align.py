from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from facerun.vision.align import ChipGeometry, align
from facerun.vision.geometry import RotatedBox, cut, roll_of

PLAIN = ChipGeometry.around_face(64)


def ramps(side):
    """Each pixel holds its own x and y, so a chip shows where it was taken from."""
    x, y = np.meshgrid(*[(np.arange(side) + 0.5) * 255 / side] * 2)
    return np.dstack((x, y, x)).round().astype(np.uint8)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("geometry", [PLAIN, replace(PLAIN, aspect=0.8), replace(PLAIN, aspect=0.85, frontal=True)])
def test_landmarks_land_on_the_template(geometry, seed):
    rng = np.random.default_rng(seed)
    side = int(rng.choice([255, 1020]))
    rbox = RotatedBox(*(side * rng.uniform(0.45, 0.55, 2)), side * rng.uniform(0.2, 0.5), rng.uniform(-0.6, 0.6))
    template = np.array(geometry.template_xy, np.float32)
    landmarks = rbox.place(template)
    chip = align(ramps(side), landmarks, replace(geometry, colour=True)).astype(np.float32)
    places = (template / (geometry.aspect, 1) + 0.5) * 64 - 0.5
    seen = [cv2.getRectSubPix(chip, (1, 1), tuple(place))[0, 0, :2] for place in places.tolist()]
    assert_allclose(seen, landmarks * 255 / side, atol=1.2)
    assert roll_of(landmarks) == pytest.approx(rbox.roll, abs=1e-4)


def test_a_large_square_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (900, 450))
    assert cut(stripes, RotatedBox(450, 450, 777, 0.2), 48).std() < 2


@pytest.mark.parametrize("centre", [(-500, -500), (0, 50), (5000, 50)])
def test_beyond_the_image_its_edge_repeats(centre):
    assert (cut(np.full((100, 100, 3), 90, np.uint8), RotatedBox(*centre, 300), 48) == 90).all()
