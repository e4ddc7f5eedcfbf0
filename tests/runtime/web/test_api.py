import io
import shutil
from urllib.parse import quote

import cv2
from PIL import Image

from facerun.household import forget
from faces import scene
from support.clips import complaint
from support.running import finished, wait_for

NAME = "<b>Zoë</b> a+b/#"


def png(photo):
    return cv2.imencode(".png", scene([(photo, 320, 240, 200)]))[1].tobytes()


def test_photos_are_identified_enrolled_and_forgotten_under_any_name(run, orl):
    def named(photo):
        return [face["name"] for face in run.request("api/identify", "POST", png(orl / photo))[1]["faces"]]

    assert (named("s2/6.pgm"), named("s4/1.pgm")) == (["s2"], [None])
    assert run.request(f"api/people?name={quote(NAME)}", "POST", png(orl / "s4/1.pgm"))[1]["added"] == 1
    wait_for(lambda: {"name": NAME, "photos": 1} in run.request("api/people")[1])
    assert named("s4/1.pgm") == [NAME]
    assert run.request(f"api/people?name={quote(NAME)}", "DELETE") == (200, {"forgotten": NAME})
    wait_for(lambda: named("s4/1.pgm") == [None])


def test_bad_requests_get_one_line_of_json(run):
    for path, method, body, status, words in [
        ("api/identify", "POST", b"text", 400, "not a photo"),
        ("api/identify", "POST", b"", 400, "Send from 1"),
        ("api/people", "POST", b"text", 400, "?name="),
        ("api/people?name=%00", "POST", b"text", 400, "control characters"),
        ("api/people?name=Ada", "POST", b"text", 400, "No usable photo"),
        ("api/people?name=Ada", "DELETE", None, 400, "s1, s2, s3"),
        ("api/visits/1/stranger", "POST", None, 404, "no longer remembered"),
        ("nothing", "GET", None, 404, "Not Found"),
    ]:
        code, answer = run.request(path, method, body)
        assert code == status and words in answer["error"], path
    assert run.request("api/identify", "POST", b"--a\r\nhalf", Content_Type="multipart/form-data; boundary=a")[0] == 400


def test_no_frame_is_encoded_without_a_viewer_and_health_follows_the_camera(run, stage):
    health = wait_for(lambda: (health := run.state()["health"])["frames"] > 10 and health)
    assert health["frames_encoded"] == 0 and run.request("healthz")[0] == 200
    assert Image.open(io.BytesIO(run.request("api/frame.jpg")[1])).size == (640, 480)
    assert run.state()["health"]["frames_encoded"] == 1
    stage.set("unplugged")
    wait_for(lambda: run.request("healthz") == (503, {"ok": False, "camera": False, "model": True}))
    assert run.request("api/frame.jpg")[0] == 503


def test_forgetting_on_the_command_line_drops_the_thumbnails(run, stage, orl, household):
    stage.show(orl / "s1/6.pgm")
    (visit,) = wait_for(lambda: run.state()["visits"])
    stage.show()
    thumbnail = f"api/visits/{visit['id']}/thumbnail.jpg"
    assert visit["name"] == "s1" and run.request(thumbnail)[0] == 200
    finished("forget", "s1", "--model", household)
    wait_for(lambda: run.request(thumbnail)[0] == 404)


def test_a_port_in_use_gets_one_line(run, serve, household, stage):
    port = run.page.split(":")[-1].strip("/")
    second = finished("--model", household, "--camera", "csi", "--web", port, env=stage.csi_env)
    assert f"Port {port} is in use" in complaint(second)


def test_health_follows_a_slow_copy_and_a_corrupted_gallery(run, household, tmp_path):
    newer = shutil.copytree(household, tmp_path / "newer")
    forget(newer, "s1")
    shutil.copyfile(newer / "manifest.json", household / "manifest.json")
    wait_for(lambda: run.request("healthz")[0] == 503)
    for name in ("gallery.npz", "people.json"):
        shutil.copyfile(newer / name, household / name)
    wait_for(lambda: run.request("healthz")[0] == 200 and len(run.state()["people"]) == 2)
    with (household / "gallery.npz").open("r+b") as gallery:
        gallery.write(b"damage")
    wait_for(lambda: run.request("healthz")[0] == 503)


def test_a_camera_that_is_down_at_the_start_is_waited_for(serve, stage, orl):
    stage.set("unplugged")
    stage.show(orl / "s1/6.pgm")
    with serve() as run:
        assert "ribbon" in wait_for(lambda: run.state()["health"]["camera_problem"])
        stage.set("working")
        assert wait_for(run.present) == ["s1"] and run.request("healthz")[0] == 200


def test_the_thumbnail_of_each_of_two_strangers_at_one_spot_is_their_own(run, stage, orl):
    def visit_of(count, photo):
        stage.show(orl / photo)
        visit = wait_for(lambda: len(visits := run.state()["visits"]) == count and visits)[0]
        jpeg = run.request(f"api/visits/{visit['id']}/thumbnail.jpg")[1]
        return jpeg, f"api/visits/{visit['id']}/enroll?name={count}"

    def names():
        return [face["name"] for jpeg, _ in visits for face in run.request("api/identify", "POST", jpeg)[1]["faces"]]

    visits = [visit_of(1, "s20/1.pgm"), visit_of(2, "s30/1.pgm")]
    assert [run.request(enrol, "POST")[0] for _, enrol in visits] == [200, 200]
    wait_for(lambda: names() == ["1", "2"])
