"""The second network: judges one upright window and places the box and five landmarks in it."""

import math
import random
from collections import deque
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facerun.arrays import Floats, Pixels
from facerun.vision.pose import WINDOW_SIDE, WINDOW_SPAN, Pose, cut, standardise
from facetrain.degrade import degrade
from facetrain.detector.optimise import Block, conv, export, optimise
from facetrain.detector.photos import MIRRORED_LANDMARKS, Label, Photo, TrainingSet

FACES, OTHERS = 24, 32  # a batch holds two views of each face
Spot = tuple[Photo, Pose]


class Refiner(nn.Module):
    """A standardised window in; a logit, the box's centre and size, and five landmarks out.

    Positions are in face heights from the window's centre.
    """

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(1, 16, 4, 2),
            conv(16, 32, 3, 2),
            Block(32),
            conv(32, 64, 3, 2),
            Block(64),
            Block(64),
            conv(64, 96, 3, 2),
            nn.Flatten(),
            nn.Linear(96 * 9, 128),
            nn.ReLU(),
        )
        self.head = nn.Linear(128, 15)
        nn.init.zeros_(self.head.weight)

    def forward(self, window: Tensor) -> Tensor:
        output = self.head(self.body(window))
        return output * torch.tensor([1.0] + [0.1] * 14) + torch.tensor([0, 0, 0, 0.75, 1] + [0] * 10)


def _jittered(pose: Pose, amount: float, rng: random.Random) -> Pose:
    shift = 0.1 * amount * pose.size
    size = pose.size * math.exp(rng.gauss(0, 0.13 * amount))
    return Pose(rng.gauss(pose.x, shift), rng.gauss(pose.y, shift), size, rng.gauss(pose.roll, 0.17 * amount))


def _window(photo: Photo, pose: Pose, mirror: bool, rng: random.Random) -> Floats:
    pixels = cut(photo.grey, pose.scaled(WINDOW_SPAN), WINDOW_SIDE)
    if rng.random() < 0.12:  # Something in front.
        x, y = rng.randrange(-8, WINDOW_SIDE), rng.randrange(-8, WINDOW_SIDE)
        cv2.rectangle(pixels, (x, y), (x + rng.randrange(6, 18), y + rng.randrange(6, 18)), (rng.randrange(256),), -1)
    if rng.random() < 0.15:  # The frame's edge, or a tight crop.
        top, bottom, left, right = (rng.randrange(12) for _ in range(4))
        kept: Pixels = pixels[top : WINDOW_SIDE - bottom, left : WINDOW_SIDE - right]
        pixels = cv2.copyMakeBorder(kept, top, bottom, left, right, cv2.BORDER_REPLICATE)
    return standardise(degrade(cv2.flip(pixels, 1) if mirror else pixels, rng))


def _face_view(photo: Photo, label: Label, rng: random.Random) -> tuple[Floats, Floats, Floats, bool]:
    """Return a window, its 14 targets, the 2x2 map from its axes to the face's own, and whether it is mirrored."""
    pose, mirror = _jittered(label.pose, rng.choice((0.3, 0.6, 1.1)), rng), rng.random() < 0.5
    cos, sin, hand = math.cos(pose.roll), math.sin(pose.roll), -1 if mirror else 1
    axes = np.array(((hand * cos, -sin), (hand * sin, cos)), np.float32)
    landmarks = label.landmarks_xy[MIRRORED_LANDMARKS] if mirror else label.landmarks_xy
    points = (np.vstack(((label.pose.x, label.pose.y), landmarks)) - (pose.x, pose.y)) @ axes / pose.size
    sizes = (label.width / pose.size, label.pose.size / pose.size)
    target = np.concatenate((points[0], sizes, points[1:].ravel()), dtype=np.float32)
    return _window(photo, pose, mirror, rng), target, axes.T * np.float32(pose.size / label.pose.size), mirror


def _is_clear(photo: Photo, pose: Pose) -> bool:
    return not any(
        math.hypot(pose.x - face.x, pose.y - face.y) < 0.45 * max(pose.size, face.size)
        and 0.5 < pose.size / face.size < 2.1
        for face in (label.pose for label in photo.labels)
    )


def _other_spot(photos: TrainingSet, hard: deque[Spot], rng: random.Random) -> Spot:
    """Draw a place with no face: near one that fooled the network, beside a face, or anywhere."""
    while True:
        choice = rng.random()
        if choice < 0.5 and len(hard) > 300:
            photo, pose = rng.choice(hard)
            pose = _jittered(pose, 0.5, rng)
        elif choice < 0.6:
            photo, label = rng.choice(photos.faces)
            pose = _jittered(label.pose, 4, rng)
        else:
            photo = rng.choice(photos.scenes)
            height, width = photo.grey.shape
            pose = Pose(rng.uniform(0, width), rng.uniform(0, height), 18 * 2 ** rng.uniform(0, 3.2), rng.gauss(0, 0.3))
        if 14 < pose.size < 300 and _is_clear(photo, pose):
            return photo, pose


def train_refiner(photos: TrainingSet, steps: int, path: Path, proposals: list[Spot]) -> None:
    """`proposals` are the finder's candidates in the training scenes; the wrong ones are the hardest negatives."""
    rng = random.Random(1)
    network = Refiner().to(memory_format=torch.channels_last)
    mistakes = [spot for spot in proposals if _is_clear(*spot)]
    hard: deque[Spot] = deque(maxlen=6000)
    is_face = torch.tensor([1.0] * (2 * FACES) + [0.0] * OTHERS)

    def batch_loss() -> Tensor:
        views = [_face_view(*face, rng) for face in rng.sample(photos.faces, FACES) for _ in range(2)]
        windows, targets, axes, mirrored = (torch.from_numpy(np.array(column)) for column in zip(*views, strict=True))
        spots = [(photo, _jittered(pose, 0.4, rng)) for photo, pose in rng.sample(mistakes, OTHERS // 2)]
        spots += [_other_spot(photos, hard, rng) for _ in range(OTHERS // 2)]
        others = torch.from_numpy(np.array([_window(*spot, rng.random() < 0.5, rng) for spot in spots]))
        output = network(torch.cat((windows, others))[..., None].permute(0, 3, 1, 2))
        hard.extend(spot for spot, logit in zip(spots, output[2 * FACES :, 0].tolist(), strict=True) if logit > -2)

        errors = output[: 2 * FACES, 1:] - targets
        # The labels are noisy, but two views of one face share that noise. Making their errors agree
        # teaches the repeatability that alignment needs.
        points = errors[:, 4:].reshape(-1, 5, 2) @ axes
        points = torch.where(mirrored[:, None, None], points[:, MIRRORED_LANDMARKS], points)
        disagreement = (points[::2] - points[1::2]).abs().mean()
        entropy = functional.binary_cross_entropy_with_logits(output[:, 0], is_face)
        return entropy + 6 * errors[:, :4].abs().mean() + 24 * errors[:, 4:].abs().mean() + 12 * disagreement

    optimise(network, network.head, batch_loss, steps)
    export(network, WINDOW_SIDE, path, any_size=False)
