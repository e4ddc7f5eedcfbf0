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
    assert replace(parsed(text), config=None) == parse(flags.split()).settings


def test_flags_win_and_a_typed_source_replaces_the_files(parsed):
    settings = parsed('camera = "csi"\nthreads = 2\nrotate = 90\nweb = 80', "--images", "a.jpg", "--threads", "3")
    assert (settings.images, settings.camera, settings.threads, settings.rotate) == ((Path("a.jpg"),), None, 3, 90)


def test_commands_read_the_file_too_and_paths_start_at_it(parsed, tmp_path, monkeypatch):
    settings = parsed('video = "a.mp4"\nmodel = "people"', "enroll", "Ada")
    assert (settings.video, settings.model) == (str(tmp_path / "a.mp4"), tmp_path / "people")
    monkeypatch.setenv("FACERUN_CONFIG", str(tmp_path / "door.toml"))
    assert parse(["people"]).settings.model == tmp_path / "people"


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
        ('camera = 0\nvideo = "a.mp4"', "more than one source"),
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
