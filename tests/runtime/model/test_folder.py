import json
import os
import stat
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from facerun import FacerunError, Recognizer
from facerun.model import folder
from facerun.model.folder import read_model, update_model

STORED = Path(__file__).parents[2] / "stored"


@pytest.mark.parametrize("name", ["manifest.json", "subspace.npz", "gallery.npz"])
@pytest.mark.parametrize("damage", ["empty", "half", "one byte", "gone"])
def test_a_damaged_file_is_named(household, name, damage):
    data = (household / name).read_bytes()
    place = data.index(b"0.01") + 3 if name == "manifest.json" else len(data) // 2
    changed = data[:place] + bytes([data[place] ^ 2]) + data[place + 1 :]
    (household / name).write_bytes({"half": data[:place], "one byte": changed}.get(damage, b""))
    if damage == "gone":
        (household / name).unlink()
    with pytest.raises(FacerunError, match="No model" if (name, damage) == ("manifest.json", "gone") else name):
        read_model(household)


def test_a_newer_format_asks_for_an_upgrade(household):
    manifest = json.loads((household / "manifest.json").read_text())
    (household / "manifest.json").write_text(json.dumps(manifest | {"facerun_format": 2}))
    with pytest.raises(FacerunError, match="Upgrade"):
        read_model(household)


@pytest.mark.parametrize("names", [["notes.txt"], ["manifest.json"], ["manifest.json", "app.js"], ["gallery.npz"]])
def test_a_folder_of_something_else_is_left_alone(household, tmp_path, names):
    other = tmp_path / "other"
    other.mkdir()
    for name in names:
        (other / name).write_text('{"name": "mine"}')
    with pytest.raises(FacerunError, match="not a facerun model"):
        update_model(other, lambda _: read_model(household))
    assert {path.name: path.read_text() for path in other.iterdir()} == dict.fromkeys(names, '{"name": "mine"}')


def test_only_the_owner_can_read_it(household):
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (household, *household.iterdir()))


@pytest.mark.parametrize("last_step", range(9))
def test_a_power_cut_at_any_step_leaves_the_old_state_or_the_new(household, monkeypatch, last_step):
    old = read_model(household)
    new = replace(
        old, threshold=0.5, files={"subspace.onnx": b"other"}, gallery=old.gallery.only(old.gallery.owners > 0)
    )
    steps = iter(range(last_step))

    def until_the_cut(function):
        return lambda *arguments, **options: (next(steps), function(*arguments, **options))[1]

    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(os, "fsync", until_the_cut(os.fsync))
        patch.setattr(Path, "replace", until_the_cut(Path.replace))
        patch.setattr(
            folder, "_settle", lambda path, settle=folder._settle: settle(path) if steps.__length_hint__() else None
        )
        update_model(household, lambda _: new)
        next(iter(()))  # Every step fitted in.
    for _ in range(2):
        found = read_model(household)
        expected = new if found.threshold == 0.5 else old
        assert (found.files, found.gallery.names) == (expected.files, expected.gallery.names)
        update_model(household, read_model)
    assert not list(household.glob("*.new"))


def pattern(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (16, 16), np.uint8), (64, 64))


@pytest.mark.parametrize("stored", sorted(path.name for path in STORED.iterdir()))
def test_a_stored_model_keeps_its_answers(stored):
    """Each folder was written by a release from patterns 0 to 5; none may ever be made again."""
    recognizer = Recognizer.load(STORED / stored / "model")
    answers = json.loads((STORED / stored / "answers.json").read_text())
    for seed, (name, nearest, distance) in enumerate(answers):
        (face,) = recognizer.identify(cv2.addWeighted(pattern(seed), 0.8, pattern(seed + 50), 0.2, 0), cropped=True)
        assert (face.name, face.nearest, face.distance) == (name, nearest, pytest.approx(distance, abs=0.02))
