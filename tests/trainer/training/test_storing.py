import json
import shutil

import cv2
import pytest

from facerun import Recognizer
from facerun.enrolment import enroll_photos
from facerun.household import forget, import_model, move, people, rename, samples
from facerun.model.folder import read_model
from faces import scene
from facetrain.cli import main
from support.clips import contents, photos_of


@pytest.fixture
def album(orl, tmp_path):
    for person in ("s4", "s5", "s6"):
        shutil.copytree(
            orl / person, tmp_path / "photos" / person, ignore=shutil.ignore_patterns("[6-9].pgm", "10.pgm")
        )
    return tmp_path / "photos"


def train(photos, out, *options):
    return main(["train", str(photos), "--out", str(out), *options])


def test_nobody_is_dropped_without_being_asked(album, household, capsys):
    assert train(album, household) == 0
    assert list(people(household)) == ["s1", "s2", "s3", "s4", "s5", "s6"]
    shutil.rmtree(album / "s6")
    before = contents(household)
    assert train(album, household) == 1 and "s6" in capsys.readouterr().err.splitlines()[-1]
    assert contents(household) == before
    assert train(album, household, "--replace") == 0
    assert list(people(household)) == ["s4", "s5"]


def test_training_again_keeps_corrections_and_a_deleted_photo_leaves_the_device_too(album, tmp_path):
    train(album, desktop := tmp_path / "desktop")
    import_model(device := tmp_path / "device", desktop)
    rename(desktop, "s4", "Ada")
    move(device, [samples(device, "s5")[0].id], "Bo")
    (album / "s6/1.pgm").unlink()
    assert train(album, desktop) == 0
    import_model(device, desktop)
    assert people(device) == {"Ada": 5, "Bo": 1, "s5": 4, "s6": 4}


def test_a_papers_pipeline_is_trained_from_the_crops_of_a_device(household, orl):
    enroll_photos(household, "Ada", photos_of(orl, "s4", 1, 2, 3, 4, 5))
    enroll_photos(household, None, photos_of(orl, "s9", 1))
    before = {name: samples(household, name) for name in ("s1", "Ada", None)}
    assert train(household, household, "--pipeline", "gabor-lda") == 0
    assert read_model(household).recipe.pipeline == "gabor-lda"
    assert before == {name: samples(household, name) for name in before}
    recognizer = Recognizer.load(household)
    assert [recognizer.identify_photo(orl / one / "7.pgm")[0].nearest for one in ("s2", "s4")] == ["s2", "Ada"]
    forget(household, "s1", force=True)
    assert train(household, household, "--pipeline", "gabor-lda") == 0
    assert list(people(household)) == ["Ada", "s2", "s3"]


def test_an_album_is_sorted_and_the_renamed_folders_are_trained(orl, tmp_path, capsys):
    (album := tmp_path / "album").mkdir()
    for number in range(1, 7):
        guests = [("s4", number), ("s5", number) if number < 5 else (f"s{number + 10}", 1)]
        placed = [(orl / who / f"{at}.pgm", 180 + 280 * side, 240, 200) for side, (who, at) in enumerate(guests)]
        cv2.imwrite(str(album / f"IMG_{number}.png"), scene(placed, seed=number))
    (album / "broken.jpg").write_text("no photo")
    out = tmp_path / "sorted"
    assert main(["sort", str(album), "--out", str(out)]) == 0
    printed = capsys.readouterr()
    assert list(json.loads(printed.out)["groups"].values()) == [6, 4, 1, 1] and "broken.jpg" in printed.err
    assert sorted(path.name for path in (out / "unnamed-2").iterdir()) == [f"IMG_{n}.jpg" for n in range(1, 5)]
    assert cv2.imread(str(out / "contact-sheet.jpg")) is not None
    assert main(["sort", str(album), "--out", str(out)]) == 1
    (out / "unnamed-1").rename(out / "Ada")
    assert train(out, tmp_path / "model") == 0
    assert people(tmp_path / "model") == {"Ada": 6}
    assert Recognizer.load(tmp_path / "model").identify_photo(orl / "s4/8.pgm")[0].name == "Ada"
