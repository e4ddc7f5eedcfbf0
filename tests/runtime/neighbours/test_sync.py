import shutil
from contextlib import ExitStack

from facerun import Recognizer
from facerun.enrolment import enroll_photos
from facerun.household import forget, people, rename, upgrade
from facerun.model.folder import has_model, read_model
from support.clips import contents, photos_of
from support.running import Running, finished, wait_for


def test_three_devices_end_alike_across_pipelines_and_time_offline(household, orl, tmp_path):
    hall, garden = tmp_path / "hall", shutil.copytree(household, tmp_path / "garden")
    upgrade(garden, "fusion")
    with ExitStack() as stack:
        door = stack.enter_context(Running("--model", household, "--web", 0))
        stack.enter_context(Running("--model", hall, "--sync", door.page))
        wait_for(lambda: has_model(hall) and people(hall) == people(household))
        forget(hall, "s1")
        enroll_photos(hall, "Ada", photos_of(orl, "s4", 1, 2, 3))
        enroll_photos(garden, "s1", photos_of(orl, "s1", 6, 7))
        enroll_photos(garden, "Bo", photos_of(orl, "s5", 1, 2, 3))
        rename(garden, "s2", "Wilhelmina")
        wait_for(lambda: "s1" not in people(household) and "Ada" in people(household))
        stack.enter_context(Running("--model", garden, "--sync", door.page))
        expected = {"Ada": 3, "Bo": 3, "Wilhelmina": 5, "s3": 5}
        wait_for(lambda: people(household) == people(hall) == people(garden) == expected)
        refused = finished(
            "doctor", "--model", hall, "--web", 0, "--sync", door.page, env={"FACERUN_SYNC_TOKEN": "another-token"}
        )
        assert "token is wrong" in str(refused.lines) and "another-token" not in str(refused.lines)
    assert read_model(garden).recipe.pipeline == "fusion" and len(contents(garden / "crops")) == 16
    for folder, photo, name in ((garden, "s4/7.pgm", "Ada"), (hall, "s5/7.pgm", "Bo")):
        assert Recognizer.load(folder).identify_photo(orl / photo)[0].name == name
