import cv2
import numpy as np
import pytest

from facerun import Recognizer
from facerun.enrolment import enroll_photos
from facerun.household import forget
from faces import scene, with_noise

A, B, STRANGER = "s2/8.pgm", "s3/8.pgm", "s30/1.pgm"


@pytest.fixture
def recognizer(household):
    return Recognizer.load(household)


@pytest.fixture
def film(orl):
    """Frames from a list of who stands where in each: (photo, x) or (photo, x, height)."""

    def frames(script):
        scenes = (scene([(orl / photo, x, 240, *(rest or [150])) for photo, x, *rest in placed]) for placed in script)
        return list(with_noise(scenes))

    return frames


def walk(photo, start, end, frames):
    return [[(photo, x)] for x in np.linspace(start, end, frames)]


def story(events):
    return [(event.kind, event.name) for event in events]


def names_by_frame(recognizer, frames):
    watcher = recognizer.watcher()
    for index, frame in enumerate(frames):
        watcher.update(frame, index / 30, index)
        yield watcher.faces


@pytest.mark.parametrize("wait", range(20, 27))
def test_a_visit_is_one_arrival_within_ten_frames_and_one_departure(recognizer, film, wait):
    events = list(recognizer.watch(film([[]] * wait + walk(A, 100, 500, 30) + [[]] * 60)))
    assert story(events) == [("arrived", "s2"), ("left", "s2")]
    assert wait <= events[0].frame < wait + 10
    assert events[0].track == events[1].track
    assert events[1].frame < wait + 90 - 1


@pytest.mark.parametrize("fps", [2, 10, 60])
def test_timers_run_on_the_sources_time(recognizer, film, fps):
    events = list(
        recognizer.watch(film(walk(STRANGER, 200, 400, 2 * fps) + [[]] * 3 * fps + walk(A, 200, 400, 2 * fps)), fps)
    )
    assert story(events) == [("arrived", None), ("left", None), ("arrived", "s2"), ("left", "s2")]
    assert [event.time for event in events[:2]] == pytest.approx([1, 3.5], abs=0.51)


def test_someone_who_stands_still_stays_and_costs_little(recognizer, film, monkeypatch):
    looks, refine = [], recognizer.detector.refine
    monkeypatch.setattr(recognizer.detector, "refine", lambda *arguments: (looks.append(1), refine(*arguments))[1])
    events = list(recognizer.watch(film(walk(A, 250, 295, 10)) + film([[(A, 300)]] * 30) * 20))
    assert [(event.kind, event.frame) for event in events] == [("arrived", 2), ("left", 609)]
    assert len(looks) < 200


@pytest.mark.parametrize("photo", [A, STRANGER])
@pytest.mark.parametrize("gap", [3, 15, 35])
def test_a_moment_out_of_sight_is_no_new_visit(recognizer, film, photo, gap):
    events = list(recognizer.watch(film(walk(photo, 200, 300, 40) + [[]] * gap + walk(photo, 320, 400, 50))))
    assert [event.kind for event in events] == ["arrived", "left"]


@pytest.mark.parametrize(("first", "second"), [(A, B), (A, STRANGER), (STRANGER, A), (B, "s7/1.pgm"), (A, "s19/1.pgm")])
def test_one_who_takes_anothers_place_between_frames_has_their_own_name(recognizer, film, first, second):
    frames = film(walk(first, 260, 300, 10) + [[(first, 300)]] * 37 + [[(second, 300)]] * 70)
    before, after = ({A: "s2", B: "s3"}.get(photo) for photo in (first, second))
    events = story(recognizer.watch(frames))
    assert sorted(events, key=str) == sorted(
        ((kind, name) for kind in ("arrived", "left") for name in (before, after)), key=str
    )
    shown = [face.name for faces in list(names_by_frame(recognizer, frames))[47:] for face in faces]
    assert set(shown) <= {None, after}


@pytest.mark.parametrize(("front", "behind"), [(A, B), (A, STRANGER), (STRANGER, A)])
@pytest.mark.parametrize("frames", [50, 120])
def test_two_who_cross_keep_their_names_though_every_fifth_frame_is_blurred(recognizer, film, front, behind, frames):
    xs = np.r_[np.linspace(90, 110, 5), [110] * 30, np.linspace(110, 530, frames), [530] * 10]
    clip = film([[(behind, 640 - x, 140), (front, x)] for x in xs])
    clip[4::5] = [cv2.blur(frame, (15, 5)) for frame in clip[4::5]]
    names = {photo: {A: "s2", B: "s3"}.get(photo) for photo in (front, behind)}
    expected = [(kind, name) for kind in ("arrived", "left") for name in names.values()]
    assert sorted(story(recognizer.watch(clip)), key=str) == sorted(expected, key=str)
    for x, faces in zip(xs, names_by_frame(recognizer, clip), strict=True):
        for face in faces if abs(x - 320) > 30 else ():
            centre = face.box[0] + face.box[2] / 2
            assert face.name in (None, names[front if abs(centre - x) < abs(640 - x - centre) else behind])


def test_a_face_that_becomes_clear_later_is_identified(recognizer, film):
    frames = film(walk(A, 220, 300, 80))
    frames[:45] = [cv2.GaussianBlur(frame, (0, 0), 6) for frame in frames[:45]]
    events = list(recognizer.watch(frames))
    assert story(events) == [("arrived", None), ("identified", "s2"), ("left", "s2")]
    assert len({event.track for event in events}) == 1


def test_enrolling_and_forgetting_take_effect_during_a_visit(recognizer, household, film, orl):
    def frames():
        for index, frame in enumerate(film(walk(STRANGER, 280, 300, 15) + walk(STRANGER, 300, 280, 15)) * 6):
            if index == 45:
                enroll_photos(household, "Ada", [orl / "s30/2.pgm", orl / "s30/3.pgm"])
            if index == 110:
                forget(household, "Ada")
            yield frame

    expected = [("arrived", None), ("identified", "Ada"), ("left", "Ada"), ("arrived", None), ("left", None)]
    assert story(recognizer.watch(frames())) == expected


def test_a_change_of_frame_size_ends_the_visits(recognizer, film):
    frames = film(walk(A, 260, 300, 10))
    assert [event.kind for event in recognizer.watch(frames + [frame[:400] for frame in frames])] == [
        "arrived",
        "left",
    ] * 2


def test_real_video_without_faces_has_no_arrival(recognizer, research_data):
    capture = cv2.VideoCapture(str(research_data / "videos/bottle-detection.mp4"))
    assert list(recognizer.watch(capture.read()[1] for _ in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))))) == []


def test_a_distant_visitor_at_1080p_arrives_within_ten_frames(recognizer, orl):
    walk = [[]] * 7 + [[(orl / A, 1500 + 2 * step, 300, 56)] for step in range(12)]
    first, _ = recognizer.watch(with_noise(scene(placed, (1920, 1080)) for placed in walk))
    assert (first.kind, first.name) == ("arrived", "s2") and first.frame < 17


def test_filmed_animals_and_objects_hardly_ever_arrive(recognizer, research_data):
    photos = (cv2.imread(str(path)) for path in sorted((research_data / "scenes/imagenet").rglob("*.jpg")))
    arrivals = [
        event
        for photo in photos
        for event in recognizer.watch(with_noise([photo] * 4), 2, still_faces=True)
        if event.kind == "arrived"
    ]
    assert len(arrivals) <= 8  # of 520, among which are a few people and masks


def test_key_frames_alone_give_one_visit_that_is_named_at_once(recognizer, film):
    events = list(recognizer.watch(film([[]] * 2 + walk(A, 200, 400, 4) + [[]] * 4), fps=0.5))
    assert [(event.kind, event.name, event.frame) for event in events] == [("arrived", "s2", 2), ("left", "s2", 8)]
