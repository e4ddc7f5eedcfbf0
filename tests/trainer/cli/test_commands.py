import subprocess
import sys

import onnx
import pytest

import facerun
from facerun.model.folder import read_model
from facetrain import cli

FIRST = range(1, 6)


def test_training_reports_people_skipped_photos_and_accuracy(facetrain, album, orl_photos, tmp_path):
    photos, out = album(range(1, 9), FIRST), tmp_path / "model"
    (photos / "s1" / "notes.jpg").write_text("not a photo")
    code, (summary,), said = facetrain("train", photos, "--pipeline", "gabor-lda", "--cropped", "--out", out)
    assert code == 0
    assert list(summary["people"]) == [f"s{number}" for number in range(1, 9)]
    assert summary["accuracy"] > 0.9
    assert str(photos / "s1" / "notes.jpg") in [entry["source"] for entry in summary["skipped"]]
    assert "notes.jpg: not a photo" in said
    recognizer, unseen = facerun.Recognizer.load(out), orl_photos(range(1, 9), range(6, 11))
    named = [recognizer.identify_photo(path, cropped=True)[0].name == name for name, path in unseen]
    assert sum(named) > 0.6 * len(named)

    assert facetrain("export", out, "--standalone", tmp_path / "all.onnx")[0] == 0
    onnx.checker.check_model(tmp_path / "all.onnx")
    assert (tmp_path / "all.onnx").stat().st_mode & 0o077 == 0
    assert facetrain("export", out, "--standalone", out / "subspace.onnx")[0] == 1
    read_model(out)


@pytest.mark.parametrize("file_format", ["onnx", "npz"])
def test_the_default_trains_from_one_photo_of_one_person(file_format, facetrain, album, orl):
    photos = album([2], [1])
    code, (summary,), _ = facetrain("train", photos, "--cropped", "--format", file_format)
    assert (code, summary["pipeline"], summary["people"], summary["accuracy"]) == (0, "distilled", {"s2": 1}, None)
    recognizer = facerun.Recognizer.load()
    names = [recognizer.identify_photo(orl / person / "1.pgm", cropped=True)[0].name for person in ("s2", "s7")]
    assert names == ["s2", None]


def test_keypoint_models_have_no_standalone_form(facetrain, album, tmp_path):
    facetrain("train", album((1, 2), (1, 2)), "--pipeline", "sift", "--cropped")
    code, _, said = facetrain("export", "--standalone", tmp_path / "all.onnx")
    assert code == 1
    assert "keypoints" in said
    assert not (tmp_path / "all.onnx").exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--pipeline gabor_lda", "Did you mean gabor-lda"),
        ("--pipeline gabor-pca --metric chi2", "raw histograms"),
        ("--pipeline lbp --classifier nfl --metric chi2", "negative counts"),
        ("--pipeline lbp --components 5", "no mask or subspace"),
        ("--pipeline odct --classifier match", "one vector a face"),
        ("--pipeline odct --components 80%", "PCA only"),
        ("--pipeline odct --unlabelled .", "no clustering step"),
        ("--pipeline odct --coding sign", "no derivative patterns"),
        ("--pipeline odct --weights x", "no network"),
        ("--pipeline sift --classifier nn", "set of keypoints"),
        ("--pipeline sift --metric l1", "distance of its own"),
        ("--light dog", "pretrained"),
        ("--components 0", "whole number"),
        ("--false-accept nan", "share above 0"),
    ],
)
def test_senseless_options_are_refused_in_one_line(options, reason, facetrain, tmp_path):
    code, records, said = facetrain("train", tmp_path, *options.split())
    assert (code, records, said.count("\n")) == (2, [], 1)
    assert reason in said


def test_a_folder_that_is_not_a_model_is_left_alone(facetrain, album):
    photos = album((1, 2), (1, 2))
    code, _, said = facetrain("train", photos, "--pipeline", "lbp", "--cropped", "--out", photos)
    assert code == 1
    assert "not a facerun model" in said
    assert sorted(path.name for path in photos.iterdir()) == ["s1", "s2"]


def test_every_pipeline_is_listed(facetrain):
    code, records, _ = facetrain("pipelines")
    names = [record["pipeline"] for record in records]
    assert (code, names[0], len(set(names))) == (0, "distilled", 29)


def test_a_missing_extra_gets_one_line(facetrain, monkeypatch):
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    code, _, said = facetrain("pipelines")
    assert code == 1
    assert "[train]" in said


def test_parsing_imports_nothing_heavy():
    check = "import sys, facetrain.cli.parser as c; c.build_parser().format_help(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.parametrize("command", ["export", "evaluate"])
def test_a_file_is_replaced_only_by_another_of_its_kind(command, facetrain, album, tmp_path):
    photos = album((1, 2), (1, 2))
    facetrain("train", photos)
    options = ("--standalone",) if command == "export" else (photos, "--train-per-person", 1, "--jobs", 1, "--report")
    assert [facetrain(command, *options, tmp_path / "out")[0] for _ in range(2)] == [0, 0]
    precious = (photos / "s1/1.pgm").read_bytes()
    assert facetrain(command, *options, photos / "s1/1.pgm")[0] == 1
    assert (photos / "s1/1.pgm").read_bytes() == precious
