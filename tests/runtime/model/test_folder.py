import json
import os
import shutil
import stat
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest

from facerun import FacerunError, Recognizer
from facerun.model.folder import read_model
from facerun.model.household import read_household, update_household
from facerun.vision.align import align
from faces import scene

STORED = Path(__file__).parents[2] / "stored"


@pytest.mark.parametrize("name", ["manifest.json", "subspace.npz", "gallery.npz", "people.json"])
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
    (household / "manifest.json").write_text(json.dumps(manifest | {"facerun_format": 3}))
    with pytest.raises(FacerunError, match=r"later release.*Upgrade"):
        read_model(household)


@pytest.mark.parametrize("names", [["notes.txt"], ["manifest.json"], ["manifest.json", "app.js"], ["gallery.npz"]])
def test_a_folder_of_something_else_is_left_alone(household, tmp_path, names):
    other = tmp_path / "other"
    other.mkdir()
    for name in names:
        (other / name).write_text('{"name": "mine"}')
    with pytest.raises(FacerunError, match="not a facerun model"):
        update_household(other, lambda: read_household(household))
    assert {path.name: path.read_text() for path in other.iterdir()} == dict.fromkeys(names, '{"name": "mine"}')


def test_only_the_owner_can_read_it(household):
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (household, *household.rglob("*")))


class Disk:
    """What a power cut may leave of a folder: only synced bytes, and each name as last synced or as it is now."""

    def __init__(self, path):
        self.path, self.names = path, {}
        self.synced_names = self.listing()
        self.synced_bytes = {inode: (path / name).read_bytes() for name, inode in self.synced_names.items()}
        self.outcomes = set()

    def listing(self):
        for file in self.path.iterdir():  # Held open, so that no number is used twice.
            self.names.setdefault(file.stat().st_ino, os.open(file, os.O_RDONLY))
        return {file.name: file.stat().st_ino for file in self.path.iterdir() if not file.name.startswith(".")}

    def fsync(self, handle):
        self.cut()
        status = os.fstat(handle)
        if stat.S_ISDIR(status.st_mode):
            self.synced_names = self.listing()
        else:
            self.synced_bytes[status.st_ino] = os.pread(self.names[status.st_ino], status.st_size, 0)

    def cut(self):
        now = self.listing()
        inodes = {*now.values(), *(inode for name, inode in self.synced_names.items() if name not in now)}
        changed = [inode for inode in inodes if self.name_of(inode, now) != self.name_of(inode, self.synced_names)]
        for kept in product((False, True), repeat=len(changed)):  # A rename is whole or lost, each for itself.
            reached = [inode for inode, is_kept in zip(changed, kept, strict=True) if is_kept]
            names = {name: inode for name, inode in self.synced_names.items() if inode not in reached}
            self.outcomes.add(self.content(names | {name: inode for name, inode in now.items() if inode in reached}))

    def name_of(self, inode, listing):
        return [name for name, other in listing.items() if other == inode]

    def content(self, names):
        return frozenset((name, self.synced_bytes.get(inode, b"")) for name, inode in names.items())


def test_a_power_cut_at_any_step_leaves_the_old_state_or_the_new(household, monkeypatch, tmp_path):
    shutil.rmtree(household / "crops")
    before, disk = read_household(household), Disk(household)
    model = replace(before.model, threshold=0.5, files={"subspace.onnx": b"other"})
    changed = replace(before, model=model, roster=before.roster.without(before.roster.called("s1")))
    old, new = before.model, replace(model, gallery=changed.gallery())
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", disk.fsync)
        update_household(household, lambda: changed)
    disk.cut()
    for number, outcome in enumerate([*disk.outcomes, disk.content(disk.synced_names)]):
        (after := tmp_path / str(number)).mkdir()
        for name, data in outcome:
            (after / name).write_bytes(data)
        for _ in range(2):
            found = read_model(after)
            expected = new if found.threshold == 0.5 else old
            assert (found.files, found.gallery.names) == (expected.files, expected.gallery.names)
            update_household(after, partial(read_household, after))
        assert not list(after.glob("*.new"))
    assert expected is new  # Once the write has returned, it is on the disk.


def pattern(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (16, 16), np.uint8), (64, 64))


@pytest.mark.parametrize("stored", sorted(path.parent.name for path in STORED.glob("*/answers.json")))
def test_a_stored_model_keeps_its_answers(stored):
    """Each folder was written by a release from patterns 0 to 5; none may ever be made again."""
    recognizer = Recognizer.load(STORED / stored / "model")
    answers = json.loads((STORED / stored / "answers.json").read_text())
    for seed, (name, nearest, distance) in enumerate(answers):
        (face,) = recognizer.identify(cv2.addWeighted(pattern(seed), 0.8, pattern(seed + 50), 0.2, 0), cropped=True)
        assert (face.name, face.nearest, face.distance) == (name, nearest, pytest.approx(distance, abs=0.02))


def test_a_stored_model_still_knows_real_faces(orl):
    """The answers and the landmarks are those of the release that wrote the folder."""
    recognizer = Recognizer.load(STORED / "format-1-fusion-faces/model")
    embedder, matcher = recognizer.model.current.embedder, recognizer.model.current.matcher
    for then in json.loads((STORED / "format-1-fusion-faces/faces.json").read_text()):
        frame = scene([(orl / then["photo"], 300, 220, 170)])
        (face,) = recognizer.identify(frame)
        assert (face.name, face.distance) == (then["name"], pytest.approx(then["distance"], abs=0.15))
        match = matcher.match(
            matcher.distances(embedder(align(frame, np.float32(then["landmarks"]), embedder.geometry)))
        )
        assert (match.nearest, match.distance) == (then["nearest"], pytest.approx(then["distance"], abs=0.01))
