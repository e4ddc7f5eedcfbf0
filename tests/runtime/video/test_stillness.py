import cv2
import numpy as np
import pytest

from facerun import Recognizer
from faces import scene, with_noise

FPS = 10


@pytest.fixture
def watch(household):
    recognizer = Recognizer.load(household)
    return lambda frames, **options: [
        (event.kind, event.name) for event in recognizer.watch(with_noise(frames), FPS, **options)
    ]


@pytest.fixture
def room(orl):
    """The room with a portrait of s2 in it, and perhaps someone at an x."""
    portrait = (orl / "s2/8.pgm", 420, 200, 130)
    return lambda who=None, x=0: scene([portrait, *([(orl / who, x, 220, 190)] if who else [])])


def dimmed(frame, share):
    return cv2.convertScaleAbs(frame, alpha=share)


def blocked(frame, x):
    return cv2.rectangle(frame.copy(), (round(x) - 110, 60), (round(x) + 110, 480), (60, 50, 110), -1)


def test_a_portrait_arrives_only_when_asked_for(watch, room):
    assert watch([room()] * 30) == []
    assert watch([room()] * 30, still_faces=True) == [("arrived", "s2"), ("left", "s2")]


@pytest.mark.parametrize("start", [1, 0.03])
def test_the_lamp_going_off_and_on_brings_nobody(watch, room, start):
    shares = [start] * 20 + [0.03] * 30 + [1] * 30 + [*np.linspace(1, 0.1, 30)] + [1.3] * 20
    assert watch(dimmed(room(), share) for share in shares) == []


@pytest.mark.parametrize("start", [-100, 420])
def test_a_portrait_that_is_uncovered_is_nobody(watch, room, start):
    xs = [start] * 20 + [*np.linspace(start, 420, 25)] + [420] * 20 + [*np.linspace(420, 800, 25)]
    assert watch([*(blocked(room(), x) for x in xs), *[room()] * 30]) == []


@pytest.mark.parametrize(("who", "name"), [("s3/8.pgm", "s3"), ("s2/9.pgm", "s2"), ("s30/1.pgm", None)])
def test_someone_who_passes_it_arrives_once_and_leaves(household, room, who, name):
    frames = [room()] * 20 + [room(who, x) for x in np.linspace(60, 740, 50)] + [room()] * 60
    events = list(Recognizer.load(household).watch(with_noise(frames), FPS))
    assert [(event.kind, event.name) for event in events] == [("arrived", name), ("left", name)]
    assert events[1].frame < 100


def test_someone_who_came_in_and_stands_still_is_there_again_after_being_hidden(watch, room):
    standing = room("s3/8.pgm", 180)
    frames = [room("s3/8.pgm", x) for x in np.linspace(90, 180, 10)] + [standing] * 200
    frames += [dimmed(standing, 0.02)] * 8 + [standing] * 30 + [blocked(standing, 180)] * 8 + [standing] * 30
    assert watch(frames) == [("arrived", "s3"), ("left", "s3")]


def test_someone_who_is_there_at_the_start_arrives_as_soon_as_they_stir(watch, room):
    assert watch([room("s3/8.pgm", 180)] * 30 + [room("s3/8.pgm", 184)] * 10) == [("arrived", "s3"), ("left", "s3")]


@pytest.mark.parametrize("areas", [{"zones": [(0, 0, 0.5, 1)]}, {"ignore": [(0.5, 0, 0.5, 1)]}])
def test_a_face_outside_the_watched_part_does_not_count_and_is_not_looked_at(household, orl, monkeypatch, areas):
    recognizer, looks = Recognizer.load(household), []
    refine = recognizer.detector.refine
    monkeypatch.setattr(
        recognizer.detector, "refine", lambda image, near: (looks.append(near.x), refine(image, near))[1]
    )
    frames = (
        scene([(orl / "s3/8.pgm", 130 + x, 240, 150), (orl / "s2/8.pgm", 460 + x, 240, 150)]) for x in range(0, 60, 2)
    )
    assert {event.name for event in recognizer.watch(with_noise(frames), FPS, **areas)} == {"s3"}
    assert max(looks) < 320
