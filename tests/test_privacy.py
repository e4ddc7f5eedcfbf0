"""What the commands and the library do to the machine around them."""

import re
import sys

import pytest

from support.clips import needs, visit_clip
from support.running import finished

LIBRARY = "import sys, facerun; print(facerun.Recognizer.load(sys.argv[1]).identify_photo(sys.argv[2]))"
TRAINER = "import sys, facetrain.cli; sys.exit(facetrain.cli.main())"


@pytest.mark.parametrize("program", ["video", "library", "trainer"])
def test_a_run_opens_no_socket_and_writes_only_in_its_own_folder(program, household, orl, tmp_path, monkeypatch):
    needs("strace")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    clip, trace, home = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 5), tmp_path / "trace", tmp_path / "home"
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/Ada").symlink_to(orl / "s2")
    arguments = {
        "video": ("-m", "facerun", "--model", household, "--video", clip),
        "library": ("-c", LIBRARY, household, orl / "s1/6.pgm"),
        "trainer": ("-c", TRAINER, "train", tmp_path / "photos", "--out", tmp_path / "own"),
    }[program]
    home.mkdir()
    traced = ("strace", "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=socket,openat,mkdir", sys.executable, "-B")
    assert finished(*arguments, program=traced, env={"HOME": home, "XDG_CACHE_HOME": home}).wait() == 0
    calls = trace.read_text()
    written = re.findall(r'"([^"]+)", O_(?:WRONLY|RDWR)|mkdir\("([^"]+)"', calls)
    assert "AF_INET" not in calls and not list(home.iterdir())
    # joblib tries out a semaphore as it loads.
    allowed = (str(tmp_path / "own"), "/dev/null", "/dev/shm/sem.")
    assert [path for pair in written if not (path := "".join(pair)).startswith(allowed)] == []


def test_the_library_leaves_its_hosts_settings_alone(household, orl):
    host = f"""
import os, sys, warnings, cv2, onnxruntime, threadpoolctl
from PIL import Image, ImageFile
state = lambda: (dict(os.environ), Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, list(warnings.filters))
before = state()
import facerun.enrolment, facerun.household
{LIBRARY}
assert state() == before
"""
    run = finished(
        "-c", host, household, orl / "s1/6.pgm", program=[sys.executable], env={"OPENCV_FFMPEG_LOGLEVEL": 24}
    )
    assert (run.wait(), run.messages) == (0, [])
