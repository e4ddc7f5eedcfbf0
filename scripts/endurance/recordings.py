"""Killing facerun while it records."""

import random
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from endurance.trial import Finding, Setting
from support.cameras import Stage
from support.running import Running, wait_for
from support.servers import playable_frames

FPS = 15


def kills(setting: Setting) -> Iterator[Finding]:
    """Every run is given the same name to save under, as a service is."""
    stage, rng, rounds = Stage.build(setting.folder / "stage"), random.Random(0), 3 if setting.short else 50
    stage.show(setting.orl / "s1/6.pgm")
    (folder := setting.folder / "saved").mkdir()
    lengths_s: dict[Path, float] = {}
    for number in range(rounds):
        saved = folder / f"door.{('mp4', 'mkv', 'avi')[number % 3]}"
        with Running(
            "--model", setting.model, "--camera", "csi", "--every-frame", "--save", saved, env=stage.csi_env
        ) as run:
            wait_for(lambda: run.lines)
            time.sleep(length_s := rng.uniform(2.2, 4))
            run.stop(signal.SIGKILL)
        (new,) = set(folder.iterdir()) - lengths_s.keys()
        lengths_s[new] = length_s
    worst_s = max(length_s - playable_frames(path) / FPS for path, length_s in lengths_s.items())
    yield Finding(f"{rounds} kills while recording", f"the worst lacks {worst_s:.2f} s", "2 s", worst_s <= 2)
