"""Check that an emulated ARM Python gives this machine's answers. scripts/test-arm sets it up and runs this."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2

from faces import fetch_orl, scene

MEMBERS, STRANGERS = [f"s{number}" for number in range(11, 19)], ["s30", "s31"]
MODELS = (("distilled", "onnx"), ("fusion", "npz"), ("gabor-lda", "onnx"), ("svd-lpp-sift", "npz"))
TOLERANCE = 0.03  # in distance, where the threshold is near 1; a few pixels of a chip round differently


def facerun(python: str, folder: Path, *arguments: str) -> list[Any]:
    output = subprocess.run(
        [python, "-m", "facerun", *arguments], cwd=folder, check=True, stdout=subprocess.PIPE
    ).stdout
    return [json.loads(line) for line in output.splitlines()]


def main(arm_python: str, cpu: str) -> None:
    orl = fetch_orl()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "probes").mkdir()
        for person in MEMBERS:
            shutil.copytree(orl / person, folder / "photos" / person, ignore=shutil.ignore_patterns("[6-9].pgm"))
        for person in MEMBERS[:4] + STRANGERS:
            cv2.imwrite(str(folder / "probes" / f"{person}.png"), scene([(orl / person / "7.pgm", 300, 220, 170)]))
        for pipeline, file_format in MODELS:
            model = f"{pipeline}-{file_format}"
            train = ["facetrain", "train", "photos", "--out", model, "--pipeline", pipeline, "--format", file_format]
            subprocess.run(train, cwd=folder, check=True, capture_output=True)
            here, there = (
                [
                    face
                    for photo in facerun(python, folder, "--model", model, "--images", "probes")
                    for face in photo["faces"]
                ]
                for python in (sys.executable, arm_python)
            )
            assert len(here) == 6, here
            for ours, theirs in zip(here, there, strict=True):
                assert (ours["name"], ours["nearest"]) == (theirs["name"], theirs["nearest"]), (ours, theirs)
                assert abs(ours["distance"] - theirs["distance"]) < TOLERANCE * max(1, ours["distance"]), (ours, theirs)
            print(f"{cpu}: {model} agrees: {[face['name'] for face in there]}", flush=True)
        (report,) = facerun(arm_python, folder, "bench", "--model", "distilled-onnx")
        assert report["cpu"].lower().startswith(cpu), report
        assert report["faces_in_first_frame"] == 1, report
        print(f"{cpu}: facerun bench runs")


if __name__ == "__main__":
    main(*sys.argv[1:])
