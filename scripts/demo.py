"""Train on three of ORL's people, then watch a video of their other photos and of a stranger."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from facerun.core.arrays import Pixels
from faces import ROOT, fetch_orl, scene, with_noise, write_video

HOUSEHOLD, STRANGER = ("s2", "s5", "s12"), "s30"
VISITS = ("s2", "s5", STRANGER, "s12")
FPS, VISIT_S, GAP_S = 30, 3, 2


def frames(orl: Path) -> Iterator[Pixels]:
    for person in VISITS:
        for step in np.linspace(0, 1, VISIT_S * FPS):
            yield scene([(orl / person / "7.pgm", 120 + 400 * step, 230 + 12 * np.sin(14 * step), 130 + 60 * step)])
        yield from [scene([])] * (GAP_S * FPS)


def show_and_run(*command: str) -> None:
    print(f"\n$ {shlex.join(command)}", flush=True)
    subprocess.run(command, check=True, cwd=ROOT)


def main() -> None:
    orl, folder = fetch_orl(), Path("build", "demo")
    shutil.rmtree(ROOT / folder, ignore_errors=True)
    for person in HOUSEHOLD:
        (ROOT / folder / "photos" / person).mkdir(parents=True)
        for number in range(1, 6):
            shutil.copyfile(orl / person / f"{number}.pgm", ROOT / folder / "photos" / person / f"{number}.pgm")
    write_video(ROOT / folder / "door.mp4", with_noise(frames(orl)), FPS)
    model, video, saved = (str(folder / name) for name in ("model", "door.mp4", "seen.mp4"))
    show_and_run("facetrain", "train", str(folder / "photos"), "--out", model)
    print(f"\nThe video shows {', '.join(VISITS)} in turn, in photos not used above. {STRANGER} is a stranger.")
    show_and_run("facerun", "--model", model, "--video", video, "--save", saved)
    print(f"\nThe video with boxes and names is {saved}. Faces: the ORL database, AT&T Laboratories Cambridge.")


if __name__ == "__main__":
    main()
