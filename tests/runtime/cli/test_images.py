import cv2
import numpy as np

from faces import scene
from support.clips import complaint
from support.running import finished


def photo(path, *placed):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), scene(placed))
    return path


def test_faces_come_largest_first_and_a_bad_photo_does_not_stop_the_run(household, orl, tmp_path):
    album = tmp_path / "album"
    photo(album / "b.png", (orl / "s20/1.pgm", 150, 240, 150), (orl / "s1/6.pgm", 450, 240, 220))
    photo(album / "c.png")
    (album / "a.jpg").write_text("not a photo")
    run = finished("--model", household, "--images", album)
    bad, pair, empty = run.records
    assert run.wait() == 1 and set(bad) == {"source", "error"}
    assert [face["name"] for face in pair["faces"]] == ["s1", None]
    x, y, width, height = pair["faces"][0]["box"]
    assert x < 450 < x + width and y < 240 < y + height
    assert empty == {"source": str(album / "c.png"), "faces": []}


def test_cropped_takes_each_photo_as_a_face(household, orl):
    run = finished("--model", household, "--cropped", "--images", orl / "s2/7.pgm", orl / "s3/7.pgm")
    assert [record["faces"][0]["nearest"] for record in run.records] == ["s2", "s3"]


def test_save_marks_the_face_and_nothing_far_from_it(household, orl, tmp_path):
    source = photo(tmp_path / "a.png", (orl / "s1/6.pgm", 450, 240, 200))
    run = finished("--model", household, "--images", source, "--save", tmp_path / "out.png")
    x, y, _, height = run.records[0]["faces"][0]["box"]
    changed = (cv2.imread(str(source)) != cv2.imread(str(tmp_path / "out.png"))).any(axis=2)
    assert np.all(changed[y : y + height, x]) and not changed[:, :300].any()


def test_save_keeps_photos_of_one_name_apart_and_never_overwrites_the_original(household, tmp_path):
    first, second = photo(tmp_path / "a/1.png"), photo(tmp_path / "b/1.png")
    assert finished("--model", household, "--images", first, second, "--save", tmp_path / "out").wait() == 0
    assert len(list((tmp_path / "out").iterdir())) == 2
    assert "overwrite" in complaint(finished("--model", household, "--images", first, "--save", first), 2)


def test_an_empty_folder_is_an_error(household, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "No photos" in complaint(finished("--model", household, "--images", tmp_path / "empty"))
