import shutil
import zipfile
from pathlib import Path

import pytest

from facerun import FacerunError, Recognizer
from facerun.enrolment import enroll_photos
from facerun.household import backup, forget, import_model, people, rename, samples, upgrade
from facerun.model.folder import read_manifest, read_model
from support.clips import contents, photos_of

FORMAT_1 = Path(__file__).parents[2] / "stored/format-1-fusion-faces/model"


def pipeline(folder):
    return read_model(folder).recipe.pipeline


def test_a_backup_gives_back_every_byte(household, tmp_path):
    forget(household, "s1")
    backup(household, tmp_path / "all.zip")
    backup(household, tmp_path / "all.zip")
    import_model(tmp_path / "new", tmp_path / "all.zip")
    assert contents(tmp_path / "new") == contents(household)
    assert not (tmp_path / "all.zip").stat().st_mode & 0o077


def test_a_backup_replaces_no_other_file(household, tmp_path):
    (tmp_path / "taxes.zip").write_text("mine")
    with pytest.raises(FacerunError, match="left alone"):
        backup(household, tmp_path / "taxes.zip")


def test_a_model_folder_that_was_zipped_by_hand_is_taken(household, tmp_path):
    import_model(tmp_path / "new", Path(shutil.make_archive(tmp_path / "a", "zip", tmp_path, "household")))
    assert contents(tmp_path / "new") == contents(household)


@pytest.mark.parametrize("harm", ["half", "crop", "empty", "../out", "/tmp/out", "a\\..\\..\\out", "bomb"])
def test_a_bad_backup_is_refused_whole(household, tmp_path, harm):
    backup(household, file := tmp_path / "all.zip")
    data = file.read_bytes()
    if harm in ("half", "crop", "empty"):
        at = data.rindex(b"JFIF") + 900
        file.write_bytes(
            {"half": data[: len(data) // 2], "crop": data[:at] + b"xx" + data[at + 2 :], "empty": b""}[harm]
        )
    else:
        with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(harm, bytes(110_000_000 if harm == "bomb" else 1))
    with pytest.raises(FacerunError, match="limit" if harm == "bomb" else "leave" if "out" in harm else "damaged"):
        import_model(tmp_path / "new", file)
    assert not (tmp_path / "new").exists()


def test_forgetting_travels_and_sticks(household, orl, tmp_path):
    other = shutil.copytree(household, tmp_path / "other")
    enroll_photos(other, "s2", photos_of(orl, "s2", 6), cropped=True)
    forget(household, "s2")
    assert import_model(household, other) == ["Left out, as they were forgotten here: s2."]
    assert import_model(other, household) == ["No longer here: s2."]
    assert list(people(other)) == list(people(household)) == ["s1", "s3"]
    assert len(list(other.glob("crops/*"))) == 10


def test_the_same_photos_from_an_unrelated_folder_stay_forgotten_until_enrolled_again(household, orl, tmp_path):
    enroll_photos(tmp_path / "other", "s2", photos_of(orl, "s2", 1, 2), cropped=True)
    forget(household, "s2")
    import_model(household, tmp_path / "other")
    assert "s2" not in people(household)
    enroll_photos(household, "s2", photos_of(orl, "s2", 1), cropped=True)
    import_model(tmp_path / "other", household)
    assert people(tmp_path / "other")["s2"] == 1


def test_a_restored_backup_outlasts_the_next_merge(household, tmp_path):
    backup(household, tmp_path / "all.zip")
    forget(household, "s2")
    rename(household, "s1", "Ada")
    other = shutil.copytree(household, tmp_path / "other")
    import_model(household, tmp_path / "all.zip", replace=True)
    import_model(household, other)
    assert people(household) == {"s1": 5, "s2": 5, "s3": 5}


def test_the_pipeline_that_was_chosen_later_holds_for_both_sides(household, orl, tmp_path):
    enroll_photos(other := tmp_path / "other", "Ada", photos_of(orl, "s4", 1, 2, 3))
    upgrade(other, "fusion")
    import_model(other, household)
    import_model(household, other)
    for folder in (other, household):
        recognizer = Recognizer.load(folder)
        assert pipeline(folder) == "fusion"
        assert [recognizer.identify_photo(orl / one / "7.pgm")[0].nearest for one in ("s4", "s2")] == ["Ada", "s2"]


def test_people_without_crops_hold_the_pipeline_or_stop_the_merge(household):
    bare = shutil.copytree(household, household.with_name("bare"), ignore=shutil.ignore_patterns("crops"))
    with pytest.raises(FacerunError, match=r"no crop.*--replace"):
        import_model(bare, FORMAT_1)
    import_model(household, FORMAT_1)
    assert pipeline(household) == "fusion" and people(household).keys() >= {*people(FORMAT_1), "s1"}


def test_two_copies_of_format_1_agree_on_ids_and_keep_their_answers_when_migrated(orl, tmp_path):
    one, other = (shutil.copytree(FORMAT_1, tmp_path / name) for name in ("one", "other"))
    (first, second, *_), photo = people(one), orl / "s2/8.pgm"
    before = Recognizer.load(one).identify_photo(photo)[0].distance
    assert samples(one, first) == samples(other, first) and contents(one) == contents(FORMAT_1)
    rename(one, first, "Zoë")
    assert read_manifest(one)["facerun_format"] == 2
    assert Recognizer.load(one).identify_photo(photo)[0].distance == pytest.approx(before)
    forget(other, second)
    import_model(one, other)
    assert people(one).keys() == people(FORMAT_1).keys() - {first, second} | {"Zoë"}


def test_upgrade_waits_for_everyone_to_have_a_crop(orl, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "model")
    enroll_photos(folder, "Ada", photos_of(orl, "s9", 1, 2, 3))
    before, running = contents(folder), Recognizer.load(folder)
    with pytest.raises(FacerunError, match=f"{next(iter(people(FORMAT_1)))}.*--force"):
        upgrade(folder)
    assert contents(folder) == before
    assert "Dropped" in upgrade(folder, force=True)[0]
    assert running.refresh() and running.identify_photo(orl / "s9/7.pgm")[0].name == "Ada"
    assert (pipeline(folder), people(folder)) == ("distilled", {"Ada": 3})
