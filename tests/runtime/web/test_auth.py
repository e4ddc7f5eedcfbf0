import os
import socket
import subprocess
from urllib.parse import urlsplit

from facerun.cli.parser import parse
from support.clips import complaint
from support.running import FACERUN, TOKEN, environment, finished


def test_by_default_the_page_is_on_loopback_behind_a_private_token_that_lasts(serve, tmp_path):
    assert parse(["--camera", "0", "--web", "8080"]).settings.web == ("127.0.0.1", 8080)
    with serve(FACERUN_WEB_TOKEN="") as run:
        assert run.request("api/frame.jpg", Authorization="")[0] == 401
        (token,) = finished("token", env={"FACERUN_WEB_TOKEN": ""}).lines
        assert run.request("api/people", Authorization=f"Bearer {token}")[0] == 200
    assert not run.said(token) and (tmp_path / "user-data/facerun/token").stat().st_mode & 0o077 == 0
    assert "12 or more" in complaint(finished("token", env={"FACERUN_WEB_TOKEN": "short"}), 2)


def test_a_terminal_is_shown_a_link_with_the_token(household, stage):
    terminal, errors = os.openpty()
    command = [*FACERUN, "--model", household, "--camera", "csi", "--web", "0"]
    with (
        subprocess.Popen(command, stderr=errors, env=environment(stage.csi_env)) as process,
        os.fdopen(terminal) as screen,
    ):
        link = screen.readline().split()[-1]
        process.terminate()
    assert link.endswith(f"/#token={TOKEN}")


def test_other_sites_can_neither_read_nor_drive_it(run):
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ):
        assert run.request("api/frame.jpg", **headers)[0] == 403
        assert run.request("api/people?name=s1", "DELETE", **headers)[0] == 403
    assert run.request("", Sec_Fetch_Site="cross-site")[0] == 200  # a link from a dashboard
    assert len(run.request("api/people", Origin=run.page.rstrip("/"))[1]) == 3


def test_with_a_token_every_part_of_the_api_needs_it(serve):
    with serve(FACERUN_WEB_TOKEN=TOKEN) as run:
        for path in ("api/state", "api/frame.jpg", "api/people", "api/visits/1/thumbnail.jpg", "%61pi/state"):
            assert run.request(path, Authorization="")[0] == run.request(path, Authorization="Bearer wrong")[0] == 401
        assert run.request("api/state", Authorization=f"Bearer {TOKEN}", Host="door.local")[0] == 200
        assert run.request("healthz")[0] == 200
    assert not run.said(TOKEN)


def test_an_upload_with_no_length_is_taken_up_to_the_same_limit(run, orl):
    photo = (orl / "s1/6.pgm").read_bytes()
    assert run.request("api/identify", "POST", iter([photo[:99], photo[99:]]))[1]["faces"][0]["name"] == "s1"
    assert run.request("api/identify", "POST", (bytes(1_000_000) for _ in range(51)))[0] == 413


def test_a_large_upload_is_refused_before_any_of_it_is_sent(run):
    def first_answer(headers):
        with socket.create_connection(("127.0.0.1", urlsplit(run.page).port), 30) as connection:
            head = f"POST /api/identify HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}"
            connection.sendall(f"{head}\r\n{headers}\r\n\r\n".encode())
            return int(connection.recv(100).split()[1])

    assert first_answer("Content-Length: 50000001") == 413
    assert first_answer("Content-Length: 50000001\r\nExpect: 100-continue") == 413
    assert first_answer("Content-Length: 50000000\r\nExpect: 100-continue") == 100
    assert first_answer("Content-Length: many") == 400
