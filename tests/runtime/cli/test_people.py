from datetime import datetime

import cv2

from facerun.model.folder import read_model
from faces import scene
from support.cameras import Stage
from support.clips import complaint, visit_clip
from support.running import finished

NAME = "<b>Zoë</b> a+b/#"


def test_enroll_list_and_forget_with_no_model_to_start_from(orl, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    photos = [*(orl / "s4").glob("[1-3].pgm"), tmp_path / "notes.jpg"]
    run = finished("enroll", NAME, "--cropped", "--images", *photos)
    assert run.records == [{"name": NAME, "added": 3, "skipped": 1}] and run.said("notes.jpg")
    assert finished("people").records == [{"name": NAME, "photos": 3}]
    assert NAME in complaint(finished("forget", "Zoe"))
    assert finished("forget", NAME).records == [{"forgotten": NAME}]
    assert finished("people").records == []


def test_enroll_from_a_video_and_from_a_camera(household, orl, tmp_path):
    clip = visit_clip(tmp_path / "a.avi", orl / "s4/1.pgm")
    assert finished("enroll", "Ada", "--video", clip, "--model", household).wait() == 0
    assert finished("--video", clip, "--model", household).story()[0] == ("arrived", "Ada")
    stage = Stage.build(tmp_path / "stage")
    stage.show(orl / "s5/1.pgm")
    run = finished("enroll", "Bo", "--camera", "csi", "--model", household, env=stage.csi_env)
    assert run.said("Look at the camera") and run.records[0]["added"] > 1


def test_a_stranger_is_not_listed_and_needs_no_name(household, orl):
    options = ("--cropped", "--images", orl / "s9/1.pgm", "--model", household)
    assert finished("enroll", "--stranger", *options).records == [{"name": None, "added": 1, "skipped": 0}]
    assert [record["name"] for record in finished("people", "--model", household).records] == ["s1", "s2", "s3"]
    assert finished("forget", "--stranger", "--model", household).records == [{"forgotten": None}]
    assert read_model(household).gallery.names == ("s1", "s2", "s3")
    assert "either a name or --stranger" in complaint(finished("enroll", *options), 2)
    assert "empty" in complaint(finished("enroll", " ", *options))


def test_rename_move_remove_backup_and_upgrade(household, tmp_path):
    def run(*words):
        return finished(*words, "--model", household)

    assert "--merge" in complaint(run("rename", "s1", "S2"))
    assert run("rename", "S1", "Zoë").records == [{"renamed": "S1", "name": "Zoë"}]
    first, second, *_ = samples = run("people", "zoë").records
    assert [sample["source"] for sample in samples] == [f"{number}.pgm" for number in range(1, 6)]
    assert datetime.fromisoformat(first["added"]).tzinfo and first["name"] == "Zoë"
    assert run("backup", tmp_path / "all.zip").records[0]["people"] == 3
    assert run("forget", "Zoë", "--sample", first["sample"]).wait() == 0
    assert run("move", second["sample"], "--stranger").wait() == 0
    assert [sample["sample"] for sample in run("people", "--stranger").records] == [second["sample"]]
    assert run("upgrade", "--pipeline", "fusion").records == [{"pipeline": "fusion", "people": 3}]
    assert "facerun upgrade" in run("doctor", "--video", tmp_path / "none").records[1]["detail"]
    assert "facetrain train" in complaint(run("upgrade", "--pipeline", "gabor-lda"), 2)
    assert run("import", tmp_path / "all.zip").records[0] == {"name": "Zoë", "photos": 3}
    assert run("import", tmp_path / "all.zip", "--replace").wait() == 0
    assert run("people", "Zoë").records == samples


def test_enroll_heeds_the_settings_file(orl, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), scene([(orl / "s4/1.pgm", 300, 240, 120)]))
    (settings := tmp_path / "facerun.toml").write_text("min-face = 200")
    assert "no face" in complaint(finished("enroll", "Ada", "--images", tmp_path / "a.png", "--config", settings))
    settings.write_text("keep-crops = false")
    assert finished("enroll", "Ada", "--images", tmp_path / "a.png", "--config", settings).wait() == 0
    assert not list((tmp_path / "default-model").rglob("*.jpg"))


def test_import_keeps_who_was_enrolled_here_unless_told(household, orl):
    finished("enroll", "Ada", "--cropped", "--images", orl / "s4/1.pgm")
    assert [record["name"] for record in finished("import", household).records] == ["Ada", "s1", "s2", "s3"]
    assert [record["name"] for record in finished("import", household, "--replace").records] == ["s1", "s2", "s3"]
