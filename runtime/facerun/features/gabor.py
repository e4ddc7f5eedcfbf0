"""Gabor magnitudes: 5 scales by 8 orientations, with kmax = π/2, a spacing of √2 and σ = 2π.

A round Gaussian times a plane wave is separable, so each response is two small matrix products, taken
only at the points that down-sampling keeps. The DC term, exp(-σ²/2) = 3e-9, is below float32's precision.
"""

import numpy as np

from facerun.core.arrays import Floats, Pixels
from facerun.features import Extractor

SCALES, ORIENTATIONS = 5, 8
_SIGMA = 2 * np.pi


def build(side: int, step: int, power: float) -> Extractor:
    """Give one row: 40 responses, sampled every `step` pixels, raised to `power` and standardised one by one."""
    wave_numbers = np.repeat(np.pi / 2 / np.sqrt(2) ** np.arange(SCALES), ORIENTATIONS)
    angles = np.tile(np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS, SCALES)
    down = _filters(side, step, wave_numbers, np.sin(angles))
    across = _filters(side, step, wave_numbers, np.cos(angles))
    # Real and imaginary parts side by side, so that the first product is a real one.
    across_pairs = np.ascontiguousarray(across.reshape(-1, side).T).view(np.float32)

    def extract(chip: Pixels) -> Floats:
        rows = ((chip - np.float32(chip.mean())) @ across_pairs).view(np.complex64)
        responses = down @ rows.reshape(side, len(down), -1).swapaxes(0, 1)
        magnitudes = np.abs(responses).reshape(len(down), -1) ** np.float32(power)
        magnitudes -= magnitudes.mean(axis=1, keepdims=True)
        magnitudes /= np.sqrt(np.square(magnitudes).mean(axis=1, keepdims=True) + np.float32(1e-12))
        return magnitudes.reshape(1, -1)

    return extract


def _filters(side: int, step: int, wave_numbers: Floats, direction: Floats) -> Floats:
    """Return complex64 (filters, points, side): one axis of each filter, with the chip mirrored at its edges."""
    periods = 2  # of the mirrored chip, either way; the widest envelope has died out by then
    offsets = np.arange(-periods * 2 * side, periods * 2 * side) - np.arange(step // 2, side, step)[:, None]
    phases = wave_numbers[:, None, None] * offsets
    taps = np.exp(-0.5 * (phases / _SIGMA) ** 2 + 1j * direction[:, None, None] * phases)
    taps = taps.reshape(*taps.shape[:2], -1, 2 * side).sum(axis=2)
    taps = taps[..., :side] + taps[..., : side - 1 : -1]
    # Rounding removes subnormal numbers, which would slow every product down.
    return np.round(taps * (wave_numbers / _SIGMA)[:, None, None], 9).astype(np.complex64)
