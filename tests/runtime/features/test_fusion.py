import numpy as np
from numpy.testing import assert_allclose

from facerun.features import fusion
from facerun.model.recipe import build_extractor
from facerun.vision.align import align
from facerun.vision.synthetic import synthetic_faces
from facetrain.shipped.fusion import RECIPE

FACES, LANDMARKS = synthetic_faces(2, 128)
CHIPS = [align(face, LANDMARKS, RECIPE.chip) for face in FACES]
EXTRACT = build_extractor(RECIPE)


def test_a_mirror_image_gives_the_same_features():
    assert_allclose(EXTRACT(CHIPS[0][:, ::-1].copy()), EXTRACT(CHIPS[0]), atol=2e-2)


def test_light_changes_less_than_the_person_does():
    dim = (CHIPS[0] * np.linspace(0.25, 0.6, 64)).astype(np.uint8)
    assert np.linalg.norm(EXTRACT(dim) - EXTRACT(CHIPS[0])) < 0.5 * np.linalg.norm(
        EXTRACT(CHIPS[1]) - EXTRACT(CHIPS[0])
    )


def test_each_gabor_map_answers_to_its_own_direction():
    y, x = np.mgrid[:64, :64]
    for direction in range(8):
        angle = np.pi * direction / 8
        grating = np.cos(2 * np.pi / 7 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.float32)
        grating[:, 24:] = 0  # or its mirror image would be added to it
        energies = fusion._gabor(64, [7.0], 12)(grating).reshape(8, 12, 6)[:, 4:8, 2].mean(axis=1)
        assert energies.argmax() == direction


def test_a_blank_chip_gives_finite_features():
    assert np.isfinite(EXTRACT(np.zeros((64, 64), np.uint8))).all()
