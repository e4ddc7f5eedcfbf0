import os
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import cv2
import pytest

from facerun.app.sources import open_frames
from facerun.cli.parser import parse
from facerun.sources.ffmpeg import without_secrets
from support.clips import complaint, needs, visit_clip, visit_frames
from support.running import Running, finished, wait_for
from support.servers import PASSWORD, RtspCamera, looped, quietly

VISIT = [("arrived", "s1"), ("left", "s1")]


@pytest.mark.parametrize(
    ("location", "shown"),
    [
        ("rtsp://admin:hunter2@door:554/1", "rtsp://door:554"),
        ("rtsp://admin:hun@ter2@[::1]/1", "rtsp://[::1]"),
        ("rtsp://admin:12/hunter#2@door/1", "rtsp://…"),
        ("http://door/video.cgi?user=admin&pwd=hunter2", "http://door"),
        ("http://door/video.cgi?pwd=hun@ter2", "http://…"),
        ("rtsp://door/user=admin_password=hunter2_channel=1", "rtsp://door"),
        ("admin:hunter2@door/1", "…"),
        ("clips/me@home 12:30.mp4", "clips/me@home 12:30.mp4"),
    ],
)
def test_only_the_scheme_and_host_of_a_url_are_shown(location, shown):
    assert without_secrets(location) == shown


def times_of(path, *options):
    with open_frames(parse(["--video", str(path), *options]).settings) as frames:
        return {frame.index: round(frame.time_s, 2) for frame in frames}


def test_times_follow_the_file_when_its_rate_varies_or_is_thinned(orl, tmp_path):
    needs("ffmpeg")
    clip = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 6)
    quietly("ffmpeg", "-i", clip, "-vf", "setpts=N*N/10/TB", "-vsync", "vfr", tmp_path / "uneven.mkv").wait()
    assert times_of(tmp_path / "uneven.mkv") == {n: n * n / 10 for n in range(6)}
    assert times_of(clip, "--fps", "5") == {0: 0, 2: 0.2, 4: 0.4}
    assert len(times_of(clip.rename(tmp_path / os.fsdecode(b"caf\xe9.avi")))) == 6


def test_a_file_cut_short_is_read_as_far_as_it_goes_with_a_warning(orl, tmp_path, caplog):
    clip = visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 30)
    os.truncate(clip, clip.stat().st_size // 2)
    assert 10 < len(times_of(clip)) < 20 and "of 3.0 seconds" in caplog.text


def test_a_photo_in_place_of_a_video_is_pointed_out(orl, caplog):
    assert len(times_of(orl / "s1/1.pgm")) == 1 and "use --images" in caplog.text


def test_rtsp_survives_a_restart_of_the_server_and_leaks_no_password(household, orl, tmp_path):
    needs("mediamtx", "ffmpeg")
    chatty = {"OPENCV_FFMPEG_LOGLEVEL": 48, "OPENCV_LOG_LEVEL": "DEBUG"}
    with RtspCamera(tmp_path, looped(visit_clip(tmp_path / "a.avi", orl / "s1/6.pgm", 10))) as camera:
        wait_for(camera.is_published)
        refused = finished("--model", household, "--camera", camera.url.replace(PASSWORD, "hunter2"), env=chatty)
        assert "user and password" in complaint(refused) and "hunter2" not in complaint(refused)
        escaped = camera.url.replace("-", "%2D")
        with Running("--model", household, "--video", escaped, "--web", "0", env=chatty) as run:
            wait_for(run.present)
            camera.kill()
            health = wait_for(lambda: (state := run.state()["health"])["camera_problem"] and state)
            wait_for(lambda: not run.present())
            camera.start()
            wait_for(run.present)
            assert (run.stop(), run.story()) == (0, 2 * VISIT)
    assert PASSWORD[:6] not in str([run.lines, run.messages, health])


@contextmanager
def http_camera(respond):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            with suppress(OSError):
                respond(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/video"
        finally:
            server.shutdown()


def test_an_mjpeg_stream_that_freezes_ends_the_visit_and_is_reopened(household, orl):
    jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in visit_frames(orl / "s1/6.pgm", 4)]
    frozen, done = threading.Event(), threading.Event()

    def respond(handler):
        handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        handler.end_headers()
        for jpeg in cycle(jpegs):
            if frozen.is_set():
                return done.wait()  # This connection stays open and silent for good.
            handler.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
            )
            time.sleep(0.05)
        return None

    with http_camera(respond) as url, Running("--model", household, "--video", url) as run:
        wait_for(run.present)
        frozen.set()
        wait_for(lambda: not run.present())
        frozen.clear()
        wait_for(run.present)
        done.set()
        assert (run.stop(), run.story()) == (0, 2 * VISIT)


def test_a_file_on_a_web_server_is_read_once_as_a_file(household, orl, tmp_path):
    data = visit_clip(tmp_path / "a.mkv", orl / "s1/6.pgm").read_bytes()

    def respond(handler):
        handler.send_header("Content-Length", len(data))
        handler.end_headers()
        handler.wfile.write(data)

    with http_camera(respond) as url:
        run = finished("--model", household, "--video", url)
    assert run.story() == VISIT and run.records[1]["time"] == 1.9
