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
from facerun.enrolment import enroll_photos
from facerun.household import forget
from facerun.model.household import read_household
from faces import ROOT
from support.running import FACERUN, Running, finished

FORMAT_1 = ROOT / "tests/stored/format-1-fusion-faces/model"


def _writers(setting: Setting, model: Path) -> dict[str, tuple[Path, Sequence[object]]]:
    """Return each command, after the folder that it starts from."""
    photos, other, old = setting.folder / "photos", setting.folder / "other", setting.model
    for name in ("s4", "s5"):
        shutil.copytree(setting.orl / name, photos / name)
    enroll_photos(shutil.copytree(old, other), "s6", sorted((setting.orl / "s6").glob("[1-5].pgm")))
    forget(other, "s1")
    train = (sys.executable, "-c", "from facetrain.cli import main; raise SystemExit(main())", "train")
    return {
        "migration": (FORMAT_1, (*FACERUN, "rename", "s4", "Ada", "--model", model)),
        "upgrade": (old, (*FACERUN, "upgrade", "--pipeline", "fusion", "--model", model)),
        "merge": (old, (*FACERUN, "import", other, "--model", model)),
        "enroll": (old, (*FACERUN, "enroll", "s4", "--cropped", "--images", photos / "s4", "--model", model)),
        "forget": (old, (*FACERUN, "forget", "s2", "--model", model)),
        "train": (old, (*train, photos, "--cropped", "--pipeline", "gabor-pca", "--replace", "--out", model)),
    }


def _state(model: Path) -> object:
    with suppress(FacerunError):
        held = read_household(model)
        return held.model.space, {id: (held.roster.name_of(id), held.crop(id)) for id in held.roster.samples}
    return None


def _restore(start: Path, model: Path) -> None:
    shutil.rmtree(model, ignore_errors=True)
    shutil.copytree(start, model)


def kills(setting: Setting) -> Iterator[Finding]:
    """Writing is a sliver of a run, so each kill waits for the first new file and then a random moment."""
    model, rng = setting.folder / "victim", random.Random(0)
    writers = _writers(setting, model)
    old = {name: _state(start) for name, (start, _) in writers.items()}
    new, writing_s = {}, {}

    def start_writing(start: Path, command: Sequence[object]) -> Running:
        _restore(start, model)
        run = Running(program=command)
        while run.process.poll() is None and not any(model.glob("*.new")):
            time.sleep(0.0001)
        return run

    for name, writer in writers.items():
        with start_writing(*writer) as run:
            started_s = time.monotonic()
            while any(model.glob("*.new")):
                time.sleep(0.0001)
            writing_s[name] = time.monotonic() - started_s
            if run.wait():
                raise RuntimeError(f"{name} failed")
        new[name] = _state(model)
    outcomes: Counter[str] = Counter()
    total = 12 if setting.short else 402
    for number in range(total):
        name = list(writers)[number % len(writers)]
        with start_writing(*writers[name]):
            time.sleep(rng.uniform(0, 1.2 * writing_s[name]))
        outcomes["unfinished"] += any(model.glob("*.new"))
        state = _state(model)
        outcomes["old" if state == old[name] else "new" if state == new[name] else "broken"] += 1
    yield Finding(
        f"{total} kills during {', '.join(writers)}",
        f"{outcomes['old']} left the old model, {outcomes['new']} the new, {outcomes['broken']} neither; "
        f"{outcomes['unfinished']} fell in mid-write",
        "old or new",
        not outcomes["broken"],
    )
    whole = 0
    for name, (start, command) in writers.items():
        _restore(start, model)
        # A limit on file size fails a write half-way, as a full disk does, and needs no privilege.
        run = finished(*command, program=("sh", "-c", 'ulimit -f 2; exec "$@"', "sh"))
        whole += run.wait() == 1 and "space" in run.messages[-1] and _state(model) == old[name]
    yield Finding(
        "no room to write",
        f"{whole} of {len(writers)} commands say so and leave the old model",
        "all",
        whole == len(writers),
    )
