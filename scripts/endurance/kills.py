"""Trials of the model folder: writers that are killed, and a disk that takes no more."""

import random
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from endurance.trial import Finding, Setting
from facerun.core.errors import FacerunError
from facerun.recognizer import Recognizer
from support.running import FACERUN, Running, finished


def _writers(setting: Setting, model: Path) -> dict[str, Sequence[object]]:
    photos = setting.folder / "photos"
    for name in ("s4", "s5"):
        shutil.copytree(setting.orl / name, photos / name)
    train = (sys.executable, "-c", "from facetrain.cli import main; raise SystemExit(main())", "train")
    return {
        "enroll": (*FACERUN, "enroll", "s4", "--cropped", "--images", photos / "s4", "--model", model),
        "forget": (*FACERUN, "forget", "s2", "--model", model),
        # Another pipeline, so that every file of the folder changes.
        "train": (*train, photos, "--cropped", "--pipeline", "gabor-pca", "--replace", "--out", model),
    }


def _state(model: Path) -> object:
    with suppress(FacerunError):
        recognizer = Recognizer.load(model)
        return recognizer.people, recognizer.space
    return None


def _restore(setting: Setting, model: Path) -> None:
    shutil.rmtree(model, ignore_errors=True)
    shutil.copytree(setting.model, model)


def kills(setting: Setting) -> Iterator[Finding]:
    """Writing is a sliver of a run, so each kill waits for the first new file and then a random moment."""
    model, rng = setting.folder / "victim", random.Random(0)
    old, writers = _state(setting.model), _writers(setting, model)
    new, writing_s = {}, {}

    def start_writing(command: Sequence[object]) -> Running:
        _restore(setting, model)
        run = Running(program=command)
        while run.process.poll() is None and not any(model.glob("*.new")):
            time.sleep(0.0001)
        return run

    for name, command in writers.items():
        with start_writing(command) as run:
            started_s = time.monotonic()
            while any(model.glob("*.new")):
                time.sleep(0.0001)
            writing_s[name] = time.monotonic() - started_s
            if run.wait():
                raise RuntimeError(f"{name} failed")
        new[name] = _state(model)
    outcomes: Counter[str] = Counter()
    total = 9 if setting.short else 200
    for number in range(total):
        name = list(writers)[number % 3]
        with start_writing(writers[name]):
            time.sleep(rng.uniform(0, 1.2 * writing_s[name]))
        outcomes["unfinished"] += any(model.glob("*.new"))
        state = _state(model)
        outcomes["old" if state == old else "new" if state == new[name] else "broken"] += 1
    yield Finding(
        f"{total} kills during enroll, forget and train",
        f"{outcomes['old']} left the old model, {outcomes['new']} the new, {outcomes['broken']} neither; "
        f"{outcomes['unfinished']} fell in mid-write",
        "old or new",
        not outcomes["broken"],
    )
    whole = 0
    for command in writers.values():
        _restore(setting, model)
        # A limit on file size fails a write half-way, as a full disk does, and needs no privilege.
        run = finished(*command, program=("sh", "-c", 'ulimit -f 2; exec "$@"', "sh"))
        whole += run.wait() == 1 and "space" in run.messages[-1] and _state(model) == old
    yield Finding("no room to write", f"{whole} of 3 commands say so and leave the old model", "all", whole == 3)
