import sys

import pytest

from facerun.cli.parser import parse
from facerun.core.errors import UsageError
from support.clips import complaint, visit_clip
from support.running import finished


def test_help_imports_nothing_heavy():
    run = finished("--help", program=(sys.executable, "-X", "importtime", "-m", "facerun"))
    assert run.wait() == 0 and "--camera" in "".join(run.lines)
    assert not run.said("numpy") and not run.said("cv2")


def test_a_video_imports_no_library_that_it_does_not_use(household, orl, tmp_path):
    clip = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 5)
    run = finished("--model", household, "--video", clip, program=(sys.executable, "-X", "importtime", "-m", "facerun"))
    imported = {line.split("|")[-1].strip() for line in run.messages}
    assert "cv2" in imported and not imported & {"PIL", "aiohttp", "paho", "sklearn", "picamera2"}


@pytest.mark.parametrize(
    ("argv", "advice"),
    [
        ("", "--camera 0"),
        ("--camera 0 --video a.mp4", "not allowed with"),
        ("--camera 0 --rotat3 90", "Did you mean --rotate"),
        ("--camera 0 --rotate 45", "90, 180 or 270"),
        ("--camera 0 --size 640", "640x480"),
        ("--camera 0 --fps nan", "from 2 to 240"),
        ("--camera 0 --threads 0", "from 1 to"),
        ("--camera 0 --web 99999", "HOST:PORT"),
        ("--camera a.mp4", "--video reads a file"),
        ("--camera 0 --cropped", "--images only"),
        ("--images a.jpg --mqtt mqtt://localhost", "--camera or --video only"),
        ("--camera a=0 --camera A=1", "Two cameras are called"),
        ("--camera 0 --zone 0.5,0,0.6,1", "from 0 to 1"),
        ("--camera 0 --ignore 100,0,200,200", "from 0 to 1"),
        ("--camera 0 --ignore 0,0,1", "four numbers"),
        ("--frigate http://frigate:5000", "needs --mqtt"),
        ("--sync door:8080", "starts with http"),
        ("enroll Ada", "--images PATH"),
    ],
)
def test_wrong_usage_names_the_fix(argv, advice):
    with pytest.raises(UsageError, match=advice):
        parse(argv.split())


@pytest.mark.parametrize(
    "argv",
    [
        ["rtsp://admin:hunter 2@door/1"],
        ["--camera", "0", "--nonsense=rtsp://admin:hunter2@door"],
        ["--camera", "admin:hunter2@door"],
        ["token", "admin:hunter2@door"],
        ["--sync", "ftp://admin:hunter2@door"],
        ["--images", "http://admin:hunter2@door/a.jpg"],
    ],
)
def test_usage_errors_repeat_no_password(argv):
    with pytest.raises(UsageError) as caught:
        parse(argv)
    assert "hunter" not in str(caught.value)


def test_the_model_may_come_before_or_after_the_command():
    assert parse(["--model", "m", "people"]).settings.model == parse(["people", "--model", "m"]).settings.model
    assert parse(["people", "--model", "m"]).settings.model.name == "m"


def test_wrong_usage_exits_with_2_and_a_missing_model_with_1(tmp_path):
    assert "--threads" in complaint(finished("--camera", "0", "--threads", "many"), 2)
    assert "facerun enroll" in complaint(finished("--video", tmp_path / "a.mp4"))


@pytest.mark.parametrize(("library", "option"), [("paho", "--mqtt=mqtt://127.0.0.1:1"), ("aiohttp", "--web=0")])
def test_a_missing_extra_is_named(household, orl, tmp_path, library, option):
    script = f"import sys; sys.modules['{library}'] = None; from facerun.cli import main; sys.exit(main())"
    clip = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 2)
    run = finished("--model", household, "--video", clip, option, program=(sys.executable, "-c", script))
    assert f"pip install '.[{option[2:].partition('=')[0]}]'" in complaint(run)
