"""The protocol on video: someone stays in view for 30 seconds and shows all of their photos in turn."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from accuracy.households import PHOTOS, people_of, splits
from accuracy.systems import DETECTOR, Shot
from facerun import Recognizer
from facerun.arrays import Pixels
from facerun.enrolment import enroll_frames
from facerun.household import store
from facerun.model.embedder import Embedder
from facerun.model.gallery import Gallery
from facerun.model.model import Model
from facerun.vision.pose import Pose, cut
from faces import with_noise
from signers import CLIPS, frames_of

SECONDS, FPS, SIDE = 30, 10, 240


def _frames(shots: list[Shot], seed: int) -> Iterator[Pixels]:
    """The head sways and nears, and every photo is a sudden new look: the most tries that a stranger could get."""
    poses = [face.pose if (face := shot.face or DETECTOR.fit_to_crop(shot.pixels)) else None for shot in shots]
    usable = [(shot.pixels, pose) for shot, pose in zip(shots, poses, strict=True) if pose]
    for index in range(SECONDS * FPS):
        pixels, pose = usable[index * len(usable) // (SECONDS * FPS)]
        sway = np.sin(seed + index / FPS * np.array((1.1, 0.7, 0.5, 0.9)))
        x, y = pose.x + 0.2 * pose.size * sway[0], pose.y + 0.1 * pose.size * sway[1]
        yield cut(pixels, Pose(x, y, pose.size * (2 + 0.3 * sway[2]), 0.1 * sway[3]), SIDE)


def run(model: Model, shots: list[Shot], size: int, rounds: int) -> str:
    """Return the shares of members' and of strangers' visits that got a name."""
    people, embedder, rng = people_of(shots), Embedder(model), np.random.default_rng(size)
    members: list[bool] = []
    strangers: list[bool] = []
    for household in splits(people, size, rounds):
        enrolled = np.concatenate([photos[:PHOTOS] for photos in household])
        samples = [embedder(shots[index].view(embedder.geometry).chip) for index in enrolled]
        with tempfile.TemporaryDirectory() as folder:
            store(
                Path(folder), replace(model, gallery=Gallery.of([str(person) for person in people[enrolled]], samples))
            )
            recognizer = Recognizer.load(folder, min_face=43)
            outsiders = rng.permutation(np.setdiff1d(people, people[enrolled]))[:4]
            for photos in [
                household[0][PHOTOS:],
                *(rng.permutation(np.flatnonzero(people == one)) for one in outsiders),
            ]:
                frames = with_noise(_frames([shots[index] for index in photos], int(photos[0])), seed=int(photos[0]))
                names = {event.name for event in recognizer.watch(frames, FPS)} - {None}
                if people[photos[0]] in outsiders:
                    strangers.append(bool(names))
                else:
                    members.append(names == {str(people[photos[0]])})
    return _shares(members, strangers)


def run_on_footage() -> str:
    """Enrol a household of one from each signing clip in turn, and watch all the other clips."""
    clips = [(signer, frames_of(clip)) for signer, names in CLIPS.items() for clip in names]
    members: list[bool] = []
    strangers: list[bool] = []
    for enrolled, own_frames in clips:
        with tempfile.TemporaryDirectory() as folder:
            enroll_frames(Path(folder), enrolled, ((frame, index / 30) for index, frame in enumerate(own_frames)))
            recognizer = Recognizer.load(folder)
            for signer, frames in clips:
                if frames is not own_frames:
                    named = any(event.name for event in recognizer.watch(frames))
                    (members if signer == enrolled else strangers).append(named)
    return _shares(members, strangers)


def _shares(members: list[bool], strangers: list[bool]) -> str:
    return f"{sum(members)} of {len(members)} / {sum(strangers)} of {len(strangers)}"
