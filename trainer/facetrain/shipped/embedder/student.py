"""The student, and what it is taught."""

import random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facerun.core.arrays import Pixels
from facerun.features.distilled import input_planes
from facetrain.shipped.embedder.faces import TrainingFaces
from facetrain.shipped.embedder.views import views
from facetrain.shipped.layers import Residuals, conv
from facetrain.shipped.optimise import Run, optimise

WIDTH, TEACHER_WIDTH = 256, 512
GAIN = 0.6 / WIDTH**0.5  # Embeddings start out near their final length.
GROUP, GROUPS, BATCHES = 4, 32, 2  # faces that share a scene; scenes a batch; batches a step


class Student(nn.Module):
    """Input planes in, an embedding out. Its length is the cosine to the teacher that the student expects."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(2, 16, 4, 2),
            conv(16, 32, 3, 2),
            Residuals(32, 1),
            conv(32, 96, 3, 2),
            Residuals(96, 3),
            conv(96, 192, 3, 2),
            Residuals(192, 2),
            nn.Flatten(),
            nn.Linear(192 * 4 * 4, WIDTH, bias=False),
            nn.BatchNorm1d(WIDTH),
        )
        self.to_teacher = nn.Linear(WIDTH, TEACHER_WIDTH, bias=False)  # only for the loss
        nn.init.orthogonal_(self.to_teacher.weight)

    def forward(self, planes: Tensor) -> Tensor:
        return self.body(planes) * GAIN


def as_input(chips: Pixels) -> Tensor:
    planes = torch.from_numpy(np.array([input_planes(chip) for chip in chips]))
    return planes.contiguous(memory_format=torch.channels_last)


def train_student(faces: TrainingFaces, run: Run) -> Student:
    torch.manual_seed(0)
    student = Student().to(memory_format=torch.channels_last)
    same_scene = torch.block_diag(*[1 - torch.eye(GROUP)] * GROUPS)

    def batch_loss(rng: random.Random) -> Tensor:
        groups = [faces.look_alikes(GROUP, rng) for _ in range(GROUPS)]
        chips = np.concatenate([views(faces.crops[group], faces.landmarks[group], rng) for group in groups])
        targets, embeddings = torch.from_numpy(faces.targets[np.ravel(groups)]), student(as_input(chips))
        directions = functional.normalize(embeddings)
        cosines = functional.cosine_similarity(student.to_teacher(directions), targets)
        excess = directions @ directions.T - targets @ targets.T
        return (
            (1 - cosines).mean()
            + 12 * excess.square().mean()
            + 3 * (excess.relu().square() * same_scene).sum() / same_scene.sum()
            + (embeddings.norm(dim=1) - cosines.detach()).square().mean()
        )

    optimise(student, student.to_teacher, batch_loss, run, BATCHES)
    return student
