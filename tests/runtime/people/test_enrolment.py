import cv2
import pytest

from facerun import FacerunError, Recognizer
from facerun.enrolment import RefusedError, enroll_frames, enroll_photos
from facerun.household import people
from faces import scene, with_noise


def photo_of(tmp_path, name, *placed):
    cv2.imwrite(str(tmp_path / name), scene(placed))
    return tmp_path / name


def names(model, orl, *persons):
    recognizer = Recognizer.load(model)
    return [recognizer.identify_photo(orl / person / "7.pgm")[0].name for person in persons]


def test_a_household_of_one_names_no_stranger(tmp_path, orl):
    enroll_photos(tmp_path / "model", "Ada", [orl / "s2" / "1.pgm"])
    assert names(tmp_path / "model", orl, "s2", *(f"s{n}" for n in range(3, 20))) == ["Ada"] + [None] * 17


def test_of_two_faces_the_one_that_agrees_is_used(tmp_path, orl):
    pair = photo_of(tmp_path, "pair.png", (orl / "s9/7.pgm", 200, 240, 260), (orl / "s2/3.pgm", 480, 240, 150))
    result = enroll_photos(tmp_path / "model", "Ada", [orl / "s2/1.pgm", pair])
    assert result.added == 2
    assert names(tmp_path / "model", orl, "s2", "s9") == ["Ada", None]


def test_a_couple_who_are_always_together_cannot_be_told_apart(tmp_path, orl):
    pairs = [
        photo_of(tmp_path, f"{n}.png", (orl / f"s9/{n}.pgm", 200, 240, 200), (orl / f"s2/{n}.pgm", 480, 240, 150))
        for n in (1, 2, 3)
    ]
    with pytest.raises(FacerunError, match=r"several faces.*facetrain sort"):
        enroll_photos(tmp_path / "model", "Ada", pairs)


def test_each_unusable_photo_is_listed_with_its_reason(tmp_path, orl):
    (tmp_path / "text.jpg").write_text("hello")
    cv2.imwrite(str(tmp_path / "tiny.png"), cv2.resize(cv2.imread(str(orl / "s2/6.pgm")), (22, 27)))
    bad = [tmp_path / "text.jpg", photo_of(tmp_path, "room.png"), tmp_path / "tiny.png", orl / "s30/1.pgm"]
    result = enroll_photos(tmp_path / "model", "Ada", [*(orl / f"s2/{n}.pgm" for n in range(1, 5)), *bad])
    reasons = dict(result.skipped)
    assert result.added == 4
    for path, words in zip(bad, ("not a photo", "no face", "too small", "does not look like"), strict=True):
        assert words in reasons[str(path)]


def test_the_same_photos_again_add_nothing_and_another_name_needs_force(household, orl):
    photos = [orl / "s2" / f"{n}.pgm" for n in (1, 2)]
    assert enroll_photos(household, "s2", photos, cropped=True).added == 0
    with pytest.raises(RefusedError, match="looks like s2"):
        enroll_photos(household, "Ada", photos)
    assert "s2" in enroll_photos(household, "Ada", photos, force=True).warnings[0]


def clip(orl, shots):
    frames = (scene([(orl / shot, 300 + step, 240, 200)]) for shot in shots for step in range(10))
    return ((frame, index / 10) for index, frame in enumerate(with_noise(frames)))


def test_a_clip_gives_a_few_views_and_leaves_a_passer_by_out(tmp_path, orl):
    enroll_frames(tmp_path / "model", "Ada", clip(orl, ["s2/1.pgm", "s2/2.pgm", "s9/7.pgm", "s2/3.pgm", "s2/4.pgm"]))
    assert people(tmp_path / "model") == {"Ada": 5}
    assert names(tmp_path / "model", orl, "s2", "s9") == ["Ada", None]


def test_a_clip_of_two_people_in_turn_is_refused(tmp_path, orl):
    with pytest.raises(FacerunError, match="more than one person"):
        enroll_frames(tmp_path / "model", "Ada", clip(orl, ["s2/1.pgm", "s9/7.pgm"]))
