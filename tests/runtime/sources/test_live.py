import threading
import time
from contextlib import closing
from itertools import count

import numpy as np
import pytest

from facerun.core.errors import FacerunError
from facerun.sources import live
from facerun.sources.frames import Frame, Framing
from support.running import wait_for


def picture(number):
    return np.full((2, 2), number, np.uint8), None


@pytest.fixture
def hang(monkeypatch):
    """An event on which a made-up driver blocks, with the deadlines cut short."""
    monkeypatch.setattr(live, "READ_TIMEOUT_S", -0.8)
    monkeypatch.setattr(live, "OPEN_TIMEOUT_S", 0.5)
    monkeypatch.setattr(live, "OFFLINE_AFTER_S", 0.1)
    yield (event := threading.Event())
    event.set()


def test_a_slow_reader_gets_the_newest_frame():
    sent = []

    def connect():
        for number in range(100):
            yield picture(number)
            sent.append(number)
        while True:
            yield time.sleep(0.01)

    with closing(live.LiveCamera("camera", connect, Framing())) as camera:
        wait_for(lambda: len(sent) == 100)
        assert next(iter(camera)).pixels[0, 0] == 99


def test_a_read_that_never_returns_is_noticed_and_left_behind(hang):
    connections = count()

    def connect():
        yield picture(next(connections))
        hang.wait()
        yield picture(255)

    seen = []
    with pytest.raises(FacerunError, match="hangs"), closing(live.LiveCamera("camera", connect, Framing())) as camera:
        seen.extend(item.pixels[0, 0] if isinstance(item, Frame) else item.problem for item in camera)
    assert [item for item in seen if isinstance(item, np.uint8)] == [0, 1, 2, 3]
    assert "camera sends no frames. Check its cable and power." in seen


def test_a_camera_counts_as_working_only_after_a_frame(hang):
    def connect():
        hang.wait()
        yield None

    with pytest.raises(FacerunError, match="sends no frames"):
        live.LiveCamera("camera", connect, Framing()).await_frame()
