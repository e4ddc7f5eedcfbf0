import shutil

import numpy as np
import pytest

from facerun.household import forget, people, rename
from faces import scene, with_noise, write_video
from support.cameras import Stage
from support.clips import contents, visit_frames
from support.running import Running, finished, wait_for


@pytest.fixture
def visited(household, orl, tmp_path):
    """A service with no camera, whose history has s20 four times, s30 once and s1 once."""
    photos = ["s20/1", "s20/2", "s30/1", "s20/3", "s1/6", "s20/9"]
    clip = write_video(
        tmp_path / "a.avi", (one for photo in photos for one in visit_frames(orl / f"{photo}.pgm", 13, 22)), 10
    )
    options = ("--model", household, "--history", tmp_path / "history")
    for _ in range(2):  # The second reading takes the place of the first.
        assert finished(*options, "--video", f"front={clip}").wait() == 0
    with Running(*options, "--web", 0) as run:
        run.names = lambda: [visit["name"] for visit in run.request("api/visits")[1]["visits"]][::-1]
        run.ids = [visit["id"] for visit in run.request("api/visits")[1]["visits"]][::-1]
        yield run
        assert run.stop() == 0 and not run.said("Traceback")


def test_a_returning_stranger_is_named_once_corrected_and_undone(visited, household):
    assert wait_for(lambda: [(one["id"], one["times"]) for one in visited.request("api/returning")[1]]) == [
        (visited.ids[5], 4)
    ]
    assert visited.request(f"api/visits/{visited.ids[0]}/enroll?name=Ada", "POST", X_Undo="a")[1]["visits"] == 4
    assert visited.names() == ["Ada", "Ada", None, "Ada", "s1", "Ada"]
    assert visited.request(f"api/visits/{visited.ids[2]}/enroll?name=Ada", "POST")[1]["forcible"]
    before = people(household)
    assert visited.request(f"api/visits/{visited.ids[2]}/enroll?name=Ada&force=1", "POST")[1]["added"] == 3
    assert visited.request(f"api/visits/{visited.ids[2]}/enroll?name=Bo", "POST")[0] == 200
    assert people(household) == before | {"Bo": 3} and visited.names()[2] == "Bo"
    assert visited.request(f"api/visits/{visited.ids[4]}/stranger", "POST", X_Undo="b")[0] == 200
    assert visited.names()[4] is None
    assert [visited.request(f"api/undo/{id}", "POST")[0] for id in "baa"] == [200, 200, 404]
    assert visited.names() == [None, None, "Bo", None, "s1", None]
    assert people(household) == {"Bo": 3, "s1": 5, "s2": 5, "s3": 5}


def test_forgetting_erases_the_visits_on_which_they_were_a_stranger(visited, household, orl, tmp_path):
    pictures = [visited.request(f"api/visits/{id}/thumbnail.jpg")[1][-200:] for id in visited.ids]
    assert visited.request("api/people?name=Wilhelmina", "POST", (orl / "s20/5.pgm").read_bytes())[0] == 200
    visited.request(f"api/visits/{visited.ids[0]}/enroll?name=Wilhelmina&alone=1", "POST")
    visited.stop()
    rename(household, "s1", "Ada", history=tmp_path / "history")
    forget(household, "Wilhelmina", history=tmp_path / "history")
    assert [one["name"] for one in finished("visits", "--history", tmp_path / "history").records] == [None, "Ada"]
    stored = b"".join((contents(tmp_path / "history") | contents(household)).values())
    assert [picture in stored for picture in pictures] == [False, False, True, False, True, False]
    assert b"Wilhelmina" not in stored


def test_pages_of_visits_join_up(visited):
    first = visited.request("api/visits?limit=4&camera=front&since=yesterday")[1]
    rest = visited.request(f"api/visits?limit=4&from={first['more']}")[1]
    assert [visit["id"] for visit in first["visits"] + rest["visits"]] == visited.ids[::-1] and not rest["more"]
    assert visited.request("api/visits?since=teatime")[0] == visited.request("api/visits?limit=0")[0] == 400


def test_a_change_is_refused_while_the_model_is_away_or_after_its_cancellation(visited, household, orl):
    photo = (orl / "s9/1.pgm").read_bytes()
    visited.request("api/undo/late", "POST")
    assert visited.request("api/people?name=Ada", "POST", photo, X_Undo="late")[0] == 409
    shutil.move(household, household.with_name("away"))
    assert visited.request("api/people?name=Ada", "POST", photo)[0] == 409
    assert not household.exists() and len(visited.names()) == 6


def test_the_first_visitor_is_named_with_no_model_to_start_from(stage, orl, tmp_path):
    stage.show(orl / "s4/1.pgm")
    with Running("--camera", "csi", "--web", 0, env=stage.csi_env) as run:
        (visit,) = wait_for(lambda: [visit for visit in run.state()["visits"] if visit["enrollable"]])
        assert run.request(f"api/visits/{visit['id']}/enroll?name=Ada", "POST")[0] == 200
        wait_for(lambda: run.present() == ["Ada"])
        assert run.stop() == 0
    assert [(one["visit"], one["name"]) for one in finished("visits").records] == [(run.records[0]["visit"], "Ada")]


def test_cameras_are_told_apart_and_one_that_is_down_holds_up_no_other(household, stage, orl, tmp_path):
    back = Stage.build(tmp_path / "back")
    stage.show(orl / "s1/6.pgm")
    back.show(orl / "s2/6.pgm")
    cameras = ("--camera", "dead=rtsp://127.0.0.1:1/a", "--camera", "front=csi", "--camera", "back=0")
    with Running("--model", household, *cameras, "--web", 0, env=stage.csi_env, program=back.usb_program) as run:
        seen = wait_for(lambda: len(seen := run.state()["last_seen"]) == 2 and seen)
        assert {name: one["camera"] for name, one in seen.items()} == {"s1": "front", "s2": "back"}
        assert {(one["camera"], one["name"]) for one in run.records} == {("front", "s1"), ("back", "s2")}
        wait_for(lambda: [bool(one["problem"]) for one in run.state()["cameras"]] == [True, False, False])
        assert run.request("api/areas?camera=back", "PUT", b"[[0, 0, 2, 1]]")[0] == 400
        assert run.request("api/areas?camera=back", "PUT", b"[[0.2, 0, 0.6, 1]]")[0] == 200
        wait_for(lambda: run.present() == ["s1"])
        assert run.stop() == 0
    with Running("--model", household, "--camera", "back=csi", "--web", 0, env=stage.csi_env) as run:
        assert wait_for(lambda: run.state()["cameras"])[0]["areas"]["drawn"] == [[0.2, 0, 0.6, 1]]


def test_two_files_give_what_each_gives_alone(household, orl, tmp_path):
    clips = {}
    for name in ("s1", "s2"):
        frames = (scene([(orl / name / "6.pgm", x, 240, 200)]) for x in np.linspace(200, 400, 15))
        clips[name] = f"{name}={write_video(tmp_path / f'{name}.avi', with_noise(frames), 10)}"
    both = finished(
        "--model", household, "--video", clips["s1"], "--video", clips["s2"], "--save", tmp_path / "o.avi"
    ).records
    for name, clip in clips.items():
        assert (
            [one for one in both if one["camera"] == name]
            == finished("--model", household, "--video", clip).records
            != []
        )
        assert (tmp_path / f"o-{name}.avi").exists()
    assert not (tmp_path / "user-data/facerun/history").exists()
