import json
import subprocess
import sys

import pytest

from facerun.core import board
from facerun.core.stages import STAGES
from faces import scene, write_video


def bench(*arguments):
    command = [sys.executable, "-m", "facerun", "bench", *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def test_runs_with_no_model_video_or_camera(tmp_path):
    report = bench()
    cases = report["milliseconds"]
    assert (report["faces_in_first_frame"], report["frame_size"]) == (1, [640, 480])
    assert all(list(stages) == [*STAGES, "end_to_end"] for stages in cases.values())
    assert all(0 < figures["median"] <= figures["p95"] <= figures["p99"] for figures in cases["fresh_frame"].values())
    assert cases["tracked_face"]["features"]["mean"] > cases["empty_scene"]["features"]["mean"] == 0
    assert not list(tmp_path.iterdir())


def test_takes_a_video_and_the_users_model(household, orl, tmp_path):
    video = write_video(tmp_path / "a.avi", [scene([(orl / "s2/8.pgm", 160, 120, 100)], (320, 240))] * 9)
    report = bench("--model", household, "--video", video)
    assert (report["people"], report["frame_size"]) == (3, [320, 240])


@pytest.mark.parametrize(("bits", "causes"), [("0x0", []), ("0x50004", ["under-voltage earlier", "throttled"])])
def test_reads_a_pis_throttling(tmp_path, monkeypatch, bits, causes):
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho throttled={bits}\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert board.throttling() == causes
