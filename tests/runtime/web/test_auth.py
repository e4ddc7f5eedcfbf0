import socket
from urllib.parse import urlsplit

import pytest

from facerun.cli.parser import parse
from facerun.core.errors import UsageError
from facerun.web.auth import Guard

TOKEN = "a-long-enough-token"


def test_the_page_is_on_loopback_unless_there_is_a_token(monkeypatch):
    monkeypatch.delenv("FACERUN_WEB_TOKEN", raising=False)
    assert parse(["--camera", "0", "--web", "8080"]).settings.web == ("127.0.0.1", 8080)
    for token in ("", "short"):
        monkeypatch.setenv("FACERUN_WEB_TOKEN", token)
        for host in ("0.0.0.0", "::", "192.168.1.5", "localhost.example"):
            with pytest.raises(UsageError, match="FACERUN_WEB_TOKEN"):
                Guard(host)


def test_other_sites_can_neither_read_nor_drive_it(run):
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Sec_Fetch_Site": "cross-site"},
    ):
        assert run.request("api/frame.jpg", **headers)[0] == 403
        assert run.request("api/people?name=s1", "DELETE", **headers)[0] == 403
    assert run.request("", Sec_Fetch_Site="cross-site")[0] == 200  # a link from a dashboard
    assert len(run.request("api/people", Origin=run.page.rstrip("/"))[1]) == 3


def test_with_a_token_every_part_of_the_api_needs_it(serve):
    with serve(FACERUN_WEB_TOKEN=TOKEN) as run:
        for path in ("api/state", "api/frame.jpg", "api/people", "api/visits/1/thumbnail.jpg", "%61pi/state"):
            assert run.request(path)[0] == run.request(path, Authorization="Bearer wrong")[0] == 401
        assert run.request("api/state", Authorization=f"Bearer {TOKEN}", Host="door.local")[0] == 200
        assert run.request("healthz")[0] == 200
    assert not run.said(TOKEN)


def test_a_large_upload_is_refused_before_any_of_it_is_sent(run):
    def first_answer(headers):
        with socket.create_connection(("127.0.0.1", urlsplit(run.page).port), 30) as connection:
            connection.sendall(f"POST /api/identify HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode())
            return int(connection.recv(100).split()[1])

    assert first_answer("Content-Length: 50000001") == 413
    assert first_answer("Content-Length: 50000001\r\nExpect: 100-continue") == 413
    assert first_answer("Content-Length: 50000000\r\nExpect: 100-continue") == 100
    assert first_answer("Transfer-Encoding: chunked") == 411
    assert first_answer("Content-Length: many") == 400
