"""The first network: scans a whole image and proposes faces 17 to 110 pixels tall."""

import math
import random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facerun.core.arrays import Floats, Pixels
from facerun.vision.finder import LARGEST, LOG_LEVELS, SMALLEST, STRIDE, UNIT
from facerun.vision.geometry import RotatedBox, cut
from facetrain.data.degrade import degrade, motion_blur
from facetrain.shipped.detector.photos import Photo, TrainingPhotos
from facetrain.shipped.layers import Separable, conv
from facetrain.shipped.optimise import Run, optimise

TILE, TILES = 128, 20
LEAST = SMALLEST - 2  # Scores fade toward the edge of what was trained on.


class Finder(nn.Module):
    """Log grey levels in; per 8x8 cell a logit, the offset to the centre, log height and roll out."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(1, 16, 6, 4), conv(16, 32, 3, 2), Separable(32), Separable(32))
        self.coarse = nn.Sequential(
            nn.MaxPool2d(2),
            conv(32, 64, 1),
            Separable(64),
            Separable(64),
            Separable(64),
            Separable(64),
            conv(64, 32, 1),
        )
        self.joined = Separable(32)
        self.head = nn.Conv2d(32, 5, 1)
        self.head.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0, 0]))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        return self.head(self.joined(fine + functional.interpolate(self.coarse(fine), scale_factor=2.0)))


def _view(
    photo: Photo, square: RotatedBox, behind: Pixels, coarseness: int
) -> tuple[Pixels, list[tuple[RotatedBox, bool]]]:
    """Cut `square` from a photo, with `behind` beyond its edges; return it with its faces in view pixels."""
    side = len(behind)
    step, cos, sin = square.size / side, math.cos(square.roll), math.sin(square.roll)

    def into_view(x: float, y: float) -> tuple[float, float]:
        dx, dy = (x - square.x) / step, (y - square.y) / step
        return side / 2 + cos * dx + sin * dy, side / 2 - sin * dx + cos * dy

    height, width = photo.grey.shape
    outline = np.array([into_view(*corner) for corner in ((0, 0), (width, 0), (width, height), (0, height))], np.int32)
    inside = cv2.fillConvexPoly(np.zeros((side, side), np.uint8), outline, (1,))
    # The runtime skips rows to save time, so some views alias as its images do.
    pixels = cv2.copyTo(cut(photo.grey, square, coarseness * side)[::coarseness, ::coarseness].copy(), inside, behind)
    faces = [
        (
            RotatedBox(*into_view(label.rbox.x, label.rbox.y), label.rbox.size / step, label.rbox.roll - square.roll),
            label.sure,
        )
        for label in photo.labels
    ]
    return pixels, faces


def _targets(faces: list[tuple[RotatedBox, bool]], side: int) -> Floats:
    """Return (7, cells, cells): is a face, counts for the score, counts for the pose, then the pose."""
    centres = np.arange(STRIDE / 2, side, STRIDE, dtype=np.float32)
    targets = np.zeros((7, len(centres), len(centres)), np.float32)
    targets[1] = 1
    for rbox, sure in sorted(faces, key=lambda face: face[1]):
        # No part of a larger one is a face of a size that this scale should report.
        if rbox.size > 1.4 * LARGEST or max(abs(rbox.x - side / 2), abs(rbox.y - side / 2)) > side / 2 + rbox.size:
            continue
        dx, dy = np.broadcast_arrays(rbox.x - centres, rbox.y - centres[:, None])
        away = np.hypot(dx, dy)
        targets[1, away < max(10, 0.35 * rbox.size)] = 0
        margin = 0.12 * rbox.size
        in_view = margin < min(rbox.x, rbox.y) and max(rbox.x, rbox.y) < side - margin
        if sure and in_view and LEAST - 1 <= rbox.size <= LARGEST + 1:
            targets[:2, away < max(5.7, 0.13 * rbox.size)] = 1
            ring = away < max(9, 0.25 * rbox.size)
            targets[2, ring] = 1 / ring.sum()
            targets[3, ring], targets[4, ring] = dx[ring] / rbox.size, dy[ring] / rbox.size
            targets[5, ring], targets[6, ring] = math.log(rbox.size / UNIT), rbox.roll
    return targets


def _cell(photos: TrainingPhotos, side: int, rng: random.Random) -> tuple[Pixels, Floats]:
    roll = rng.uniform(-0.6, 0.6) if rng.random() < 0.35 else rng.gauss(0, 0.08)
    if rng.random() < 0.75:
        photo, label = photos.face(rng)
        low, high = (LEAST, 44) if side < TILE else (36, LARGEST if rng.random() < 0.93 else 3 * LARGEST)
        size = min(math.exp(rng.uniform(math.log(low), math.log(high))), 3 * label.rbox.size)
        span = side * label.rbox.size / size
        play = max(0.1 * span, (span - 0.8 * label.rbox.size) / 2)
        square = RotatedBox(
            label.rbox.x + rng.uniform(-play, play), label.rbox.y + rng.uniform(-play, play), span, roll
        )
    else:
        photo = photos.scene(rng)
        height, width = photo.grey.shape
        square = RotatedBox(
            rng.uniform(0.2, 0.8) * width, rng.uniform(0.2, 0.8) * height, side * 2 ** rng.uniform(-1, 1.5), roll
        )
    behind = cut(
        rng.choice(photos.sets["houses"]).grey, RotatedBox(rng.uniform(60, 240), rng.uniform(60, 160), 1.2 * side), side
    )
    if rng.random() < 0.3:
        behind[:] = rng.randrange(256)
    pixels, faces = _view(photo, square, behind, rng.choice((1, 1, 2)))
    if rng.random() < 0.5:
        pixels = cv2.flip(pixels, 1)
        faces = [(RotatedBox(side - rbox.x, rbox.y, rbox.size, -rbox.roll), sure) for rbox, sure in faces]
    if rng.random() < 0.08:
        pixels = motion_blur(pixels, rng.uniform(1.5, 4), rng.gauss(0, 0.9))
    return degrade(pixels, rng), _targets(faces, side)


def _tile(photos: TrainingPhotos, rng: random.Random) -> tuple[Pixels, Floats]:
    if rng.random() < 0.7:
        return _cell(photos, TILE, rng)
    (a, s), (b, t), (c, u), (d, v) = (_cell(photos, TILE // 2, rng) for _ in range(4))
    return np.block([[a, b], [c, d]]), np.block([[s, t], [u, v]])


def train_finder(photos: TrainingPhotos, run: Run) -> Finder:
    torch.manual_seed(0)
    network = Finder().to(memory_format=torch.channels_last)

    def batch_loss(rng: random.Random) -> Tensor:
        tiles, cells = zip(*(_tile(photos, rng) for _ in range(TILES)), strict=True)
        images = torch.from_numpy(LOG_LEVELS[np.stack(tiles)][..., None]).permute(0, 3, 1, 2)
        targets, output = torch.from_numpy(np.stack(cells)), network(images)
        logit, is_face = output[:, 0], targets[:, 0]
        entropy = functional.binary_cross_entropy_with_logits(logit, is_face, reduction="none")
        focal = (entropy * (logit.sigmoid() - is_face) ** 2 * (targets[:, 1] + is_face)).sum() / (3 * TILES)
        errors = (output[:, 1:] - targets[:, 3:]).abs() * torch.tensor([3, 3, 2, 1])[:, None, None]
        return focal + (errors.sum(1) * targets[:, 2]).sum() / TILES

    optimise(network, network.head, batch_loss, run)
    return network
