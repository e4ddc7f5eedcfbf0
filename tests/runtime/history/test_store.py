import csv
import io
import os
import shutil
import sqlite3
import time
from datetime import datetime

import pytest

from facerun import FacerunError, Recognizer
from facerun.history import keeper, sheets
from facerun.history.database import FILE
from facerun.history.store import History, Report
from facerun.history.times import parse_time
from facerun.household import rename, samples
from facerun.model.household import read_household
from faces import ROOT
from support.running import finished, wait_for

NOON = datetime(2027, 1, 2, 12).timestamp()


def report(number, arrived=NOON, name="Ada", camera="front", length=60, views=(b"jpeg" * 500,)):
    return Report(f"v{number}", camera, number, arrived, arrived + length, False, True, name, views=views)


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "history")


@pytest.fixture
def keep(household, tmp_path):
    model = Recognizer.load(household).model
    return lambda days=30: keeper.Keeper(tmp_path / "history", days, 1000, model)


def test_the_command_finds_visits_and_writes_sheets(history, tmp_path):
    def run(*options):
        return finished("visits", "--history", tmp_path / "history", *options)

    history.write(
        [report(1), report(2, NOON + 30, camera="back"), report(3, NOON + 3600, None), report(4, NOON + 86400)]
    )
    assert [one["visit"] for one in run("--until", "2027-01-02").records] == ["v1", "v2", "v3"]
    assert [one["visit"] for one in run("--name", "ada", "--camera", "Front", "--since", "2 Jan 2027 1pm").records] == [
        "v4"
    ]
    (stranger,) = run("--name", "stranger").records
    assert list(stranger) == ["visit", "camera", "name", "arrived", "left"] and stranger["name"] is None
    assert list(csv.reader(run("--csv", "--by-day").lines))[:2] == [
        ["\ufeffdate", "name", "arrived", "left", "visits", "minutes"],
        ["2027-01-02", "Ada", "2027-01-02 12:00:00", "2027-01-02 12:01:30", "2", "2"],
    ]
    assert (bad := run("--since", "teatime")).wait() == 2 and "teatime" in bad.messages[0]
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "history", *(tmp_path / "history").iterdir()))


@pytest.mark.parametrize(
    "name", ["=1+1", "+Ada", "-Ada", "@Ada", "007", "1/2", "1e5", "March 5", "TRUE", "＝A1", "3 pm"]
)
def test_a_name_stays_text_in_a_spreadsheet(name):
    rows = [{"name": one} for one in (name, "May", "Zoë; A,B", "Ada 2")]
    cells = [row[0] for row in csv.reader(io.StringIO(sheets.to_csv(rows, ["name"])))]
    assert cells[1:] == [f"'{name}", "May", "Zoë; A,B", "Ada 2"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2027-01-02", "2027-01-02"),
        (" 2027‑1‑2 ", "2027-01-02"),
        ("2027-01-02 18:30", "2027-01-02 18:30"),
        ("2027-01-02T18:30:05.250Z", "2027-01-02 18:30:05.250+00:00"),
        ("2.1.2027 6:30 pm", "2027-01-02 18:30"),
        ("25/12/2026", "2026-12-25"),
        ("January 2, 2027", "2027-01-02"),
        ("Yesterday", "2027-01-03"),
        ("yesterday at 12am", "2027-01-03"),
        ("8:15", "2027-01-04 08:15"),
        ("saturday", "2027-01-02"),
        ("2 hours ago", "2027-01-04 07:00"),
    ],
)
def test_times_are_taken_as_people_type_them(typed, meant):
    assert parse_time(typed, now=datetime(2027, 1, 4, 9)) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    ("typed", "words"), [("1/2/2027", "2027-01-02 or 2027-02-01"), ("2027-02-30", "Cannot"), ("", "Cannot")]
)
def test_an_unclear_time_is_refused(typed, words):
    with pytest.raises(FacerunError, match=words):
        parse_time(typed)


def test_it_is_bounded_by_age_and_by_size(history):
    history.write([report(number, NOON + 3600 * number) for number in range(1000)])
    history.expire(NOON + 3600 * 100)
    assert len(history.find()) == 900
    history.shrink(1e6)
    kept = history.find()
    assert 300 < len(kept) < 500 and kept[0].id == "v999" and history.views(kept[-1].number)


@pytest.mark.parametrize("damage", ["a page", "cut short", "all"])
def test_what_can_be_read_of_a_damaged_file_is_kept(history, tmp_path, damage):
    history.write([report(number, NOON + number) for number in range(600)])
    data = (path := tmp_path / "history" / FILE).read_bytes()
    at = data.index(b"v300front") // 4096 * 4096
    harmed = {"a page": data[:at] + bytes(4096) + data[at + 4096 :], "cut short": data[:at], "all": os.urandom(9000)}
    path.write_bytes(harmed[damage])
    readable = {f"v{number}" for number in range(600) if f"v{number}front".encode() in harmed[damage]}
    history.write([report(600)])
    assert {visit.id for visit in history.find()} == readable | {"v600"}
    assert len(readable) > 200 or damage == "all"


def test_a_later_version_is_left_alone(history, tmp_path, keep):
    history.write([report(1)])
    sqlite3.connect(path := tmp_path / "history" / FILE).executescript("PRAGMA user_version = 2")
    before = path.read_bytes()
    with pytest.raises(FacerunError, match="later release"):
        history.find()
    (running := keep()).report(report(2, keeper.uptime_s()))
    running.close()
    assert [visit.id for visit in running.history.find()] == ["v2"] and path.read_bytes() == before


def test_with_no_days_nothing_is_on_disk(keep, tmp_path):
    (running := keep(0)).report(report(1, keeper.uptime_s()))
    running.close()
    assert len(running.history.find()) == 1 and not (tmp_path / "history").exists()


@pytest.mark.parametrize("wrong_s", [-1.7e9, -90 * 86400, 20 * 365 * 86400])
def test_a_clock_that_is_set_after_the_start_loses_no_visit(history, keep, monkeypatch, wrong_s):
    true_time, error_s = time.time, [wrong_s]
    history.write([report(1, true_time() - 86400)])
    monkeypatch.setattr(keeper.time, "time", lambda: true_time() + error_s[0])
    (running := keep()).report(report(2, keeper.uptime_s()))
    wait_for(lambda: len(history.find()) == 2 and running.last_seen)
    error_s[0] = 0
    running.close()
    assert [visit.arrived for visit in history.find()] == pytest.approx([true_time(), true_time() - 86400], abs=30)


def test_old_visits_go_at_the_start(history, keep):
    history.write([report(1, time.time() - 40 * 86400), report(2, time.time() - 86400)])
    keep().close()
    assert [visit.id for visit in history.find()] == ["v2"]


def test_a_stored_history_and_its_model_open_whole(tmp_path):
    """Both were written in these formats, and may never be made again."""
    stored = shutil.copytree(ROOT / "tests/stored", tmp_path / "stored")
    model, history = stored / "format-2-gabor-lda/model", History(stored / "history-1")
    held, first = read_household(model), samples(model, "Zoë")[0]
    assert len(samples(model, None)) == 1 and held.roster.removed and held.crop(first.id)
    rename(model, "Zoë", "Ada", history=stored / "history-1")
    stranger, member = history.find()
    assert (member.name, member.camera, member.left - member.arrived, stranger.name) == ("Ada", "front", 12.5, None)
    assert history.views(member.number) == [held.crop(first.id)]
