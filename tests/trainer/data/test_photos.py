import shutil

import cv2
import pytest

from facerun import FacerunError
from facerun.vision.align import ChipGeometry, align
from facerun.vision.detect import Detector
from faces import scene
from facetrain.data.photos import load_people

GEOMETRY = ChipGeometry.around_face(64)


@pytest.fixture
def put(orl, tmp_path):
    def put(folder, person, numbers):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            shutil.copyfile(orl / person / f"{number}.pgm", tmp_path / folder / f"{person}-{number}.JPG")

    return put


def test_albums_and_two_spellings_are_one_person(put, tmp_path):
    put("Zoë/2019/summer", "s2", [1, 2])
    put("Zoe\u0308", "s2", [3])
    put("家族", "s3", [1])
    put("__MACOSX/家族", "s4", [1])
    (tmp_path / "家族/._1.png").write_bytes(b"junk")
    photos = load_people(tmp_path, GEOMETRY, cropped=False)
    assert photos.names == ["Zoë"] * 3 + ["家族"]
    assert (photos.skipped, photos.warnings) == ([], [])


def test_misfiled_photos_twin_folders_and_empty_people_are_pointed_out(put, tmp_path):
    put("Ada", "s2", range(1, 6))
    put("Ada", "s3", [9])
    put("Bo", "s3", range(1, 4))
    put("Bob", "s3", range(4, 8))
    put("Cy", "s4", [])
    cv2.imwrite(str(tmp_path / "Cy/view.png"), scene([]))
    photos = load_people(tmp_path, GEOMETRY, cropped=False)
    reasons = {path.name: reason for path, reason in photos.skipped}
    assert reasons.keys() == {"view.png", "s3-9.JPG"}
    assert "like Bo" in reasons["s3-9.JPG"]
    assert [warning[:24] for warning in photos.warnings] == ["Bo and Bob look like one", "Cy has no usable photo a"]


def test_a_flat_folder_is_explained(put, tmp_path):
    put(".", "s2", [1])
    with pytest.raises(FacerunError, match="one folder a person"):
        load_people(tmp_path, GEOMETRY, cropped=False)


def test_after_training_on_crops_a_detected_face_is_framed_like_them(put, tmp_path, orl):
    for person in ("s2", "s4", "s5"):
        put(person, person, range(1, 6))
    photos = load_people(tmp_path, GEOMETRY, cropped=True)
    frame = scene([(orl / "s4/1.pgm", 300, 240, 200)])
    landmarks, crop = Detector().detect(frame)[0].landmarks_xy, photos.chips[5]
    framed, usual = (cv2.norm(align(frame, landmarks, geometry), crop) for geometry in (photos.geometry, GEOMETRY))
    assert framed < 0.8 * usual
