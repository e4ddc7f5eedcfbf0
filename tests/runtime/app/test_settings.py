import os
from dataclasses import replace
from pathlib import Path

import pytest

from facerun.cli.parser import parse
from facerun.core.errors import UsageError


@pytest.fixture
def parsed(tmp_path):
    def with_file(text, *argv, encoding="utf-8"):
        (tmp_path / "door.toml").write_bytes(text.encode(encoding))
        return parse([*argv, "--config", str(tmp_path / "door.toml")]).settings

    return with_file


def test_settings_mean_what_the_flags_mean(parsed):
    text = 'camera = 0\nmin_face = 30\nevery-frame = true\nsize = "1280x720"\nweb = 8080\nfps = 7.5\ndevice = "Tür"'
    flags = "--camera 0 --min-face 30 --every-frame --size 1280x720 --web 8080 --fps 7.5 --device Tür"
    assert replace(parsed(text).cameras[0], config=None) == parse(flags.split()).settings.cameras[0]


def test_flags_win_and_a_typed_source_replaces_the_files(parsed):
    settings = parsed('camera = "csi"\nthreads = 2\nrotate = 90\nweb = 80', "--images", "a.jpg", "--threads", "3")
    assert (settings.images, settings.camera, settings.threads, settings.rotate) == ((Path("a.jpg"),), None, 3, 90)


def test_commands_read_the_file_too_and_paths_start_at_it(parsed, tmp_path, monkeypatch):
    settings = parsed('video = "a.mp4"\nmodel = "people"', "enroll", "Ada")
    assert (settings.video, settings.model) == (str(tmp_path / "a.mp4"), tmp_path / "people")
    monkeypatch.setenv("FACERUN_CONFIG", str(tmp_path / "door.toml"))
    assert parse(["people"]).settings.model == tmp_path / "people"


def test_each_camera_has_its_own_settings(parsed, tmp_path):
    text = """
        rotate = 180
        ignore = [0, 0, 0.1, 0.1]
        [cameras.front]
        source = "rtsp://door/stream?a=b"
        aspect = "16:9"
        ignore = [[0.7, 0.0, 0.3, 0.4], "0%, 0%, 10%, 50%"]
        [cameras.back]
        source = "a.mp4"
        rotate = 0
    """
    (tmp_path / "a.mp4").touch()
    front, back = parsed(text, "--fps", "5").cameras
    assert (front.name, front.camera, front.rotate, front.fps) == ("front", "rtsp://door/stream?a=b", 180, 5)
    assert front.ignore == ((0.7, 0, 0.3, 0.4), (0, 0, 0.1, 0.5)) and back.ignore == ((0, 0, 0.1, 0.1),)
    assert (back.video, back.rotate, back.aspect) == (str(tmp_path / "a.mp4"), 0, None)
    assert parsed(text, "enroll", "Ada", "--camera", "back").video == back.video
    assert [one.name for one in parsed(text, "--camera", "0", "--camera", "side=1").cameras] == ["camera-1", "side"]


def test_a_file_from_notepad_is_read_or_refused_clearly(parsed):
    assert parsed('camera = "csi"\r\n', encoding="utf-8-sig").camera == "csi"
    assert parsed('```toml\rcamera\xa0=\xa0"csi"\r```').camera == "csi"
    assert parsed('camera = "csi"', encoding="utf-16").camera == "csi"
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        parsed('camera = "csi"\ndevice = "Tür"', encoding="cp1252")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("camra = 0", "'camra' is not a setting. Did you mean 'camera'"),
        ("minface = 30", "Did you mean 'min-face'"),
        ("Camera = 0", "Did you mean 'camera'"),
        ('mqtt-password = "hunter2"', "FACERUN_MQTT_PASSWORD"),
        ("camera = rtsp://admin:hunter2@door", "line 1"),
        ('camera = "admin:hunter2@door"', "give a number"),
        ('[mqtt]\nhost = "a"', "section"),
        ('json = "yes"', "true or false"),
        ("threads = true", "text or a number"),
        ("threads = 1.5", "whole number"),
        ('camera = 0\nvideo = "a.mp4"', "more than one kind of source"),
        ('[cameras.front]\nsource = "admin:hunter2@door"', "give a number"),
        ("[cameras.front]\nrotate = 90", "needs a source"),
        ('[cameras.front]\nsource = "csi"\nweb = 80', "Move it above"),
        ('[cameras.front]\nsource = "csi"\nignore = [[0.7, 0, 0.5, 0.4]]', r"cameras.front\] ignore.*0 to 1"),
        ("[cameras.a]\nsource = 0\n[cameras.A]\nsource = 1", "Two cameras"),
    ],
)
def test_a_mistake_is_named_and_no_value_repeated(parsed, text, advice):
    with pytest.raises(UsageError, match=advice) as caught:
        parsed(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "line",
    ["{}='a$b #c'\n", 'export {}="a$b #c"  # the broker\r\n', "# mine\r\n\r\n  {} = 'a$b #c'", "\ufeff{}='a$b #c'"],
)
def test_the_secrets_beside_the_settings_have_one_meaning(parsed, tmp_path, monkeypatch, line):
    monkeypatch.setenv("FACERUN_MQTT_PASSWORD", "as a shell read it")
    (tmp_path / "door.env").write_bytes(line.format("FACERUN_MQTT_PASSWORD").encode())
    parsed('camera = "csi"')
    assert os.environ["FACERUN_MQTT_PASSWORD"] == "a$b #c"
    (tmp_path / "door.env").write_text("A='hunter2")
    with pytest.raises(UsageError, match=r"door\.env, line 1: write each variable as NAME='value'\.$"):
        parsed('camera = "csi"')
