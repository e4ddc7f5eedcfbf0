"""The protocols on video: members' visits named / strangers' visits named."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy.photos import Rows
from benchmarks.accuracy.shots import Shot, labels_of, load_shots
from benchmarks.accuracy.systems import System
from benchmarks.signers import CLIPS, frames_of
from facerun import Recognizer
from facerun.core.arrays import Pixels
from facerun.enrolment import enroll_frames
from facerun.model.household import save_model
from facerun.vision.geometry import RotatedBox, cut
from faces import with_noise
from facetrain.data.splits import random_splits
from facetrain.evaluate.openset import households

SECONDS, FPS, SIDE = 30, 10, 240
ROUNDS, STRANGERS = 20, 5


def _frames(shots: list[Shot], seed: int) -> Iterator[Pixels]:
    """The head sways and nears, and every photo is a sudden change: the most tries that a stranger could get."""
    usable = [(shot.pixels, shot.face.rbox) for shot in shots if shot.face]
    for index in range(SECONDS * FPS):
        pixels, face = usable[index * len(usable) // (SECONDS * FPS)]
        sway = np.sin(seed + index / FPS * np.array((1.1, 0.7, 0.5, 0.9)))
        x, y = face.x + 0.2 * face.size * sway[0], face.y + 0.1 * face.size * sway[1]
        yield cut(pixels, RotatedBox(x, y, face.size * (2 + 0.3 * sway[2]), 0.1 * sway[3]), SIDE, grey=False)


def _swaying(shots: list[Shot], size: int, system: System) -> str:
    labels, rng = labels_of(shots), np.random.default_rng(0)
    named: dict[bool, list[bool]] = {True: [], False: []}
    for split in households(random_splits(labels, 5, ROUNDS, 0), labels, size, 0):
        members = labels[split.train]
        with tempfile.TemporaryDirectory() as folder:
            save_model(Path(folder), system.enrolled([shots[index] for index in split.train], members))
            recognizer = Recognizer.load(folder, min_face=40)
            for person in (members[0], *rng.permutation(np.setdiff1d(labels, members))[:STRANGERS]):
                own = rng.permutation(np.setdiff1d(np.flatnonzero(labels == person), split.train))
                frames = with_noise(_frames([shots[index] for index in own], int(own[0])), seed=int(own[0]))
                names = {event.name for event in recognizer.watch(frames, FPS)} - {None}
                named[person in members].append(names == {str(person)} if person in members else bool(names))
    return _counts(named)


def swaying() -> Rows:
    """Someone stays in view for 30 seconds and shows all of their photos in turn."""
    for name, size in (("pointing", 4), ("caltech", 1), ("celeba", 10)):
        yield f"30-second visits, {name}, household of {size}", partial(_swaying, load_shots(name), size)


def _footage(system: System) -> str:
    clips = [(signer, frames_of(clip)) for signer, names in CLIPS.items() for clip in names]
    named: dict[bool, list[bool]] = {True: [], False: []}
    for enrolled, own_frames in clips:
        with tempfile.TemporaryDirectory() as folder:
            save_model(Path(folder), system.model)
            enroll_frames(Path(folder), enrolled, ((frame, index / 30) for index, frame in enumerate(own_frames)))
            recognizer = Recognizer.load(folder)
            for signer, frames in clips:
                if frames is not own_frames:
                    named[signer == enrolled].append(any(event.name for event in recognizer.watch(frames)))
    return _counts(named)


def footage() -> Rows:
    """A household of one is enrolled from each signing clip in turn, and all the other clips are watched."""
    yield "real clips from one webcam, household of 1", _footage


def _counts(named: dict[bool, list[bool]]) -> str:
    return " / ".join(f"{sum(outcomes)} of {len(outcomes)}" for outcomes in named.values())
