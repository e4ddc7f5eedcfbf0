import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import fft, ndimage

from facerun.features import dct, gabor, patterns, sift
from facerun.features.light import LIGHTS

WORKED = np.array([[2, 5, 3, 5, 1], [6, 7, 9, 1, 5], [2, 3, 4, 8, 2], [3, 2, 3, 2, 9], [1, 2, 3, 2, 1]], np.float32)


def texture(side=64, seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(side, side)), (0, 0), 2)
    return cv2.normalize(noise, None, 20, 235, cv2.NORM_MINMAX).astype(np.uint8)


@pytest.mark.parametrize(
    ("coding", "expected"),
    [
        ("lbp", "11010000"),
        ("sign", "01010100 00101111 11010000 11000110"),
        ("threshold", "01010100 00000111 11010000 11000000"),
    ],
)
def test_pattern_codes_match_the_worked_example(coding, expected):
    codes = patterns.pattern_codes(WORKED, coding, threshold=4)
    middle = codes.shape[1] // 2
    assert " ".join(f"{code:08b}" for code in codes[:, middle, middle]) == expected


def test_histograms_count_each_region_of_each_direction():
    chip = texture(36)
    row = patterns.build(36, "sign", grid=2, radius=1, smooth=0, gain=0, power=1)(chip)
    codes = patterns.pattern_codes(chip.astype(np.float32), "sign")
    regions = [plane[y : y + 16, x : x + 16] for plane in codes for y in (0, 16) for x in (0, 16)]
    assert_allclose(row[0] * codes.size, np.concatenate([np.bincount(part.ravel(), minlength=256) for part in regions]))


def test_the_threshold_grows_with_the_light():
    extract = patterns.build(64, "threshold", grid=2, radius=1, smooth=0, gain=0.05, power=1)
    dim = texture() // 2
    assert_allclose(extract(dim), extract(dim * 2))


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 3), (2, 6)])
def test_gabor_equals_direct_filtering_with_the_textbook_kernel(scale, orientation):
    chip, sigma = texture(32), 2 * np.pi
    k, angle = np.pi / 2 / np.sqrt(2) ** scale, np.pi * orientation / 8
    y, x = np.mgrid[-40:41, -40:41]
    wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle))) - np.exp(-(sigma**2) / 2)
    kernel = np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2)) * wave
    padded = np.pad(chip - chip.mean(), 40, mode="symmetric")
    direct = np.abs(
        [[np.sum(padded[r : r + 81, c : c + 81] * kernel) for c in range(2, 32, 4)] for r in range(2, 32, 4)]
    )
    ours = gabor.build(32, step=4, power=1)(chip).reshape(5, 8, 8, 8)[scale, orientation]
    assert_allclose(ours, (direct - direct.mean()) / direct.std(), atol=2e-3)


def test_dct_is_the_orthonormal_dct_ii():
    chip = texture(32)
    assert_allclose(dct.build(32)(chip).reshape(32, 32), fft.dctn(chip / 255, norm="ortho"), atol=1e-5)


@pytest.mark.parametrize(("descriptor", "width"), [("opencv", 128), ("gradients", 3042)])
def test_sift_rows_are_unit_and_survive_a_quarter_turn(descriptor, width):
    extract, chip = sift.build(64, descriptor, contrast=0.02, reach=6, most=200), texture()
    rows, turned = extract(chip), extract(np.ascontiguousarray(np.rot90(chip)))
    assert rows.shape[1] == width
    assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert np.median((rows @ turned.T).max(axis=1)) > 0.85
    assert np.median((rows @ extract(texture(seed=1)).T).max(axis=1)) < np.median((rows @ turned.T).max(axis=1))
    assert extract(np.full((64, 64), 90, np.uint8)).shape == (0, width)


def test_dog_removes_most_of_a_shadow():
    chip = texture()
    shaded = (chip * ndimage.zoom([[0.15, 1], [0.15, 1]], 32, order=1)).astype(np.uint8)

    def likeness(light):
        return np.corrcoef(LIGHTS[light](chip).ravel(), LIGHTS[light](shaded).ravel())[0, 1]

    assert likeness("dog") > 0.9 > 0.7 > likeness("none")


@pytest.mark.parametrize("level", [0, 130, 255])
def test_a_blank_chip_stays_blank_and_finite(level):
    chip = np.full((64, 64), level, np.uint8)
    assert np.ptp(LIGHTS["dog"](chip)) == 0
    assert not gabor.build(64, step=8, power=0.5)(chip).any()
