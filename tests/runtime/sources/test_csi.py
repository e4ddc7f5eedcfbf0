import cv2
import numpy as np
import pytest
from PIL import Image

from facerun.app.sources import open_frames
from facerun.cli.parser import parse
from facerun.sources.csi import yuv420_to_bgr
from faces import scene
from support.cameras import Stage
from support.clips import complaint
from support.running import Running, environment, finished, wait_for


def test_colour_is_full_range_as_in_a_jpeg():
    for colour in [(0, 0, 0), (8, 8, 8), (250, 250, 250), (200, 30, 60), (20, 90, 240)]:
        luma, blue, red = Image.new("RGB", (1, 1), colour).convert("YCbCr").getpixel((0, 0))
        planes = np.repeat(np.uint8([luma, blue, red]), [64, 16, 16]).reshape(12, 8)
        np.testing.assert_allclose(yuv420_to_bgr(planes)[3, 3, ::-1], colour, atol=3)


@pytest.mark.parametrize("size", [(640, 480), (800, 600), (320, 240)])
def test_any_size_arrives_unsheared_as_grey_with_colour_on_demand(tmp_path, monkeypatch, size):
    for key, value in environment(Stage.build(tmp_path / "stage").csi_env).items():
        monkeypatch.setenv(key, value)
    with open_frames(parse(["--camera", "csi", "--size", "{}x{}".format(*size), "--rotate", "180"]).settings) as frames:
        frame = next(frames)
    assert frame.pixels.shape == size[::-1]
    assert cv2.absdiff(frame.bgr(), cv2.resize(scene([]), size)[::-1, ::-1]).mean() < 4


@pytest.mark.parametrize(("sensor", "size"), [("imx219", (640, 480)), ("imx708", (640, 360))])
def test_the_whole_field_of_view_is_seen(tmp_path, monkeypatch, orl, sensor, size):
    (stage := Stage.build(tmp_path / "stage")).show(orl / "s1/1.pgm", orl / "s2/1.pgm")
    for key, value in environment(stage.csi_env | {"SENSOR": sensor}).items():
        monkeypatch.setenv(key, value)
    with open_frames(parse(["--camera", "csi"]).settings) as frames:
        seen = next(frames).bgr()
    assert cv2.absdiff(seen, cv2.resize(cv2.imread(str(stage.folder / "scene.bmp"))[:480], size)).mean() < 4


def test_camera_0_finds_the_module_behind_a_receiver_that_opens_but_never_reads(household, orl, tmp_path):
    receiver, module = Stage.build(tmp_path / "receiver"), Stage.build(tmp_path / "module")
    receiver.set("unplugged")
    module.show(orl / "s1/6.pgm")
    with Running("--model", household, "--camera", "0", program=receiver.usb_program, env=module.csi_env) as run:
        assert wait_for(run.present) == ["s1"]


def test_a_missing_program_is_named(household, tmp_path):
    assert "apt install" in complaint(finished("--model", household, "--camera", "csi", env={"PATH": tmp_path}))
