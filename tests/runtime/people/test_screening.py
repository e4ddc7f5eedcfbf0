import cv2
import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from facerun import Recognizer
from facerun.classifiers.metrics import unit
from facerun.enrolment import RefusedError, enroll_photos
from facerun.household import people, samples, upgrade
from facerun.people.grouping import group_faces
from faces import scene
from support.clips import contents, photos_of


@pytest.mark.parametrize(("own", "others"), [(5, 1), (8, 2)])
@pytest.mark.parametrize("intruder", ["s5", "s13", "s21"])
def test_the_odd_ones_are_left_out(tmp_path, orl, own, others, intruder):
    odd = photos_of(orl, intruder, *range(1, others + 1))
    result = enroll_photos(tmp_path / "model", "Ada", [*odd, *photos_of(orl, "s4", *range(1, own + 1))])
    assert (result.added, [source for source, _ in result.skipped]) == (own, list(map(str, odd)))


@pytest.mark.parametrize(
    ("name", "photos", "words"),
    [
        ("Ada", ["s4/1", "s9/1"], "more than one person"),
        ("Mum", [f"s{person}/{number}" for person in (4, 5, 6, 7) for number in (1, 2, 3)], "facetrain sort"),
        ("s1", ["s9/1", "s9/2", "s9/3"], "does not look like s1"),
        ("s1", ["s2/8"], "(not look like s1|looks like s2)"),
        (None, ["s2/8"], "looks like s2"),
        ("Bo", ["s3/8", "s3/9"], "looks like s3"),
    ],
)
@pytest.mark.parametrize("kept", ["embeddings", "crops", "another pipeline's embeddings"])
def test_a_refusal_saves_nothing_and_force_insists(household, orl, name, photos, words, kept):
    if kept != "embeddings":
        upgrade(household, "fusion")
    for crop in household.glob("crops/*") if kept != "crops" else ():
        crop.unlink()
    before, paths = contents(household), [orl / f"{photo}.pgm" for photo in photos]
    with pytest.raises(RefusedError, match=f"{words}.*--force"):
        enroll_photos(household, name, paths)
    assert contents(household) == before
    assert enroll_photos(household, name, paths, force=True).added == len(photos)


def test_group_photos_with_one_person_in_common_enrol_that_person(tmp_path, orl):
    for number, others in enumerate((("s5", "s6"), ("s7", "s8"), ("s9", "s10")), 1):
        beside = [(orl / other / "1.pgm", x, 240, 220) for other, x in zip(others, (110, 530), strict=True)]
        cv2.imwrite(str(tmp_path / f"{number}.png"), scene([*beside, (orl / f"s4/{number}.pgm", 320, 240, 150)]))
    with pytest.raises(RefusedError, match="several faces"):
        enroll_photos(tmp_path / "model", "Mum", [tmp_path / "1.png"])
    assert enroll_photos(tmp_path / "model", "Mum", sorted(tmp_path.glob("*.png"))).added == 3
    assert Recognizer.load(tmp_path / "model").identify_photo(orl / "s4/7.pgm")[0].name == "Mum"


def test_a_face_beside_one_that_is_too_poor_to_use_is_not_taken_on_trust(tmp_path, orl):
    photo = scene([(orl / "s5/1.pgm", 180, 240, 200), (orl / "s4/1.pgm", 460, 240, 200)])
    photo[:, 330:] = cv2.GaussianBlur(photo[:, 330:], (0, 0), 7)
    cv2.imwrite(str(tmp_path / "both.png"), photo)
    with pytest.raises(RefusedError, match="several faces"):
        enroll_photos(tmp_path / "model", "Mum", [tmp_path / "both.png"])


def test_the_same_photos_again_give_crops_to_samples_that_had_none(tmp_path, orl):
    for keep_crops in (False, True):
        enroll_photos(tmp_path / "model", "Ada", photos_of(orl, "s4", 1, 2), keep_crops=keep_crops)
    assert people(tmp_path / "model") == {"Ada": 2}
    assert {path.stem for path in tmp_path.glob("model/crops/*")} == {
        one.id for one in samples(tmp_path / "model", "Ada")
    }


@pytest.mark.parametrize("seed", range(4))
def test_grouping_agrees_with_scipys_average_linkage(seed):
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((40, 128))
    faces = unit(centres[rng.zipf(1.4, 400) % 40] + rng.standard_normal((400, 128))).astype(np.float32)
    labels = fcluster(linkage(faces, "average", "cosine"), 0.7, "distance")
    expected = {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}
    assert {frozenset(group.tolist()) for group in group_faces(faces, 0.3)} == expected


def test_two_faces_of_one_photo_are_never_one_person():
    assert len(group_faces(np.ones((2, 4), np.float32) / 2, 0.3, np.zeros(2, int))) == 2
