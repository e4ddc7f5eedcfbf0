import os
from itertools import islice
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from facerun.core.errors import FacerunError
from facerun.sources import usb
from facerun.sources.frames import Framing


@pytest.fixture
def capture(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Mock())
    return cv2.VideoCapture.return_value


def test_absent_busy_and_forbidden_cameras_are_told_apart(capture, tmp_path, monkeypatch):
    def problem(path):
        with pytest.raises(FacerunError) as caught:
            next(usb.UsbCamera(str(path), Framing()).pictures())
        return str(caught.value)

    capture.isOpened.return_value = False
    assert "Plug it in" in problem(tmp_path / "video9")
    assert "use --video" in problem(__file__)
    assert "busy" in problem(os.devnull)
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may use any device.
    assert "usermod -aG video" in problem(os.devnull)
    assert capture.release.call_count == 4


def test_size_and_rate_are_asked_of_the_camera(capture):
    capture.read.return_value = True, np.zeros((720, 1280, 3), np.uint8)
    next(usb.UsbCamera("0", Framing((1280, 720), 10)).pictures())
    asked = dict(call.args for call in capture.set.call_args_list)
    assert asked == {cv2.CAP_PROP_FRAME_WIDTH: 1280, cv2.CAP_PROP_FRAME_HEIGHT: 720, cv2.CAP_PROP_FPS: 10}


def test_a_repeated_picture_stays_offline_after_reopening_but_a_black_night_is_no_fault(capture, monkeypatch):
    monkeypatch.setattr(usb, "OFFLINE_AFTER_S", 0.01)
    camera = usb.UsbCamera("0", Framing())
    capture.read.return_value = True, np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    for is_first_opening in (True, False):
        given = []
        with pytest.raises(FacerunError, match="repeats one picture"):
            given.extend(camera.pictures())
        assert any(given) == is_first_opening
    capture.read.return_value = True, np.zeros((48, 64, 3), np.uint8)
    assert all(islice(camera.pictures(), 2000))
