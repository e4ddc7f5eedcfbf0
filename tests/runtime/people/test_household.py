import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest

from facerun import FacerunError, Recognizer
from facerun.core.network import shipped
from facerun.enrolment import enroll_photos
from facerun.model.folder import read_model
from facerun.people.household import add_samples, forget, import_model, people, store


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def from_desktop(folder, **changes):
    """The folder's s2 and s3 as a trainer would have stored them."""
    model = read_model(folder)
    gallery = model.gallery.only(model.gallery.owners > 0)
    return replace(model, gallery=replace(gallery, on_device=0 * gallery.on_device), **changes)


def test_forgetting_leaves_the_folder_as_if_they_had_never_been(household, orl):
    before = contents(household)
    enroll_photos(household, "Zoë", [orl / "s9" / "1.pgm", orl / "s9" / "2.pgm"])
    assert people(household)["Zoë"] == 2
    forget(household, "Zoe\u0308")
    assert contents(household) == before


def test_forgetting_an_unknown_name_lists_the_known(household):
    before = contents(household)
    with pytest.raises(FacerunError, match="s1, s2, s3"):
        forget(household, "s4")
    assert contents(household) == before


def test_someone_a_subspace_was_fitted_on_needs_the_trainer(household, tmp_path):
    store(tmp_path / "fitted", from_desktop(household, fitted_on_household=True))
    with pytest.raises(FacerunError, match="facetrain train"):
        forget(tmp_path / "fitted", "s2")


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "a\nb", "a\x00", "\u202eabc", "a\udcff", "x" * 300])
def test_a_bad_name_is_refused_before_anything_is_written(tmp_path, orl, name):
    with pytest.raises(FacerunError, match="name"):
        enroll_photos(tmp_path / "model", name, [orl / "s1" / "1.pgm"])
    assert not list(tmp_path.iterdir())


def test_a_name_that_looks_like_a_path_stays_text(household, orl):
    before = set(household.parent.rglob("*"))
    enroll_photos(household, "../<b>a</b>/#", [orl / "s9" / "1.pgm"])
    assert "../<b>a</b>/#" in people(household)
    assert set(household.parent.rglob("*")) == before


def test_a_known_stranger_loses_the_name_and_is_not_listed(household, orl):
    recognizer, photo = Recognizer.load(household), orl / "s2" / "8.pgm"
    assert recognizer.identify_photo(photo)[0].name == "s2"
    enroll_photos(household, None, [photo])
    assert recognizer.refresh()
    (face,) = recognizer.identify_photo(photo)
    assert (face.name, face.nearest) == (None, "s2")
    assert face.distance >= recognizer.threshold
    assert recognizer.identify_photo(orl / "s3" / "8.pgm")[0].name == "s3"
    assert list(people(household)) == ["s1", "s2", "s3"]


def test_writers_at_once_lose_nothing(household):
    model, rng = read_model(household), np.random.default_rng(0)
    samples = rng.standard_normal((24, 1, 1, model.gallery.embeddings.shape[1]), np.float32)
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        jobs = [pool.submit(add_samples, household, f"p{n}", list(one), model.space) for n, one in enumerate(samples)]
        while not all(job.done() for job in jobs):
            assert len(people(household)) >= 3  # A reader never meets half a write.
    assert len(people(household)) == 3 + 24


def test_a_new_model_keeps_those_enrolled_on_the_device(household, tmp_path):
    store(tmp_path / "desktop", from_desktop(household))
    notes = import_model(household, tmp_path / "desktop")
    assert people(household) == {"s1": 5, "s2": 5, "s3": 5}
    assert "s1" in notes[0]


def test_a_model_that_cannot_keep_them_is_refused_unless_told(household):
    other, before = from_desktop(household, space="another"), contents(household)
    with pytest.raises(FacerunError, match=r"\(s1\).*--replace"):
        store(household, other)
    assert contents(household) == before
    assert "s1" in store(household, other, replace=True)[0]
    assert list(people(household)) == ["s2", "s3"]


def test_a_running_recogniser_outlives_a_damaged_copy(household, orl):
    recognizer = Recognizer.load(household)
    shutil.rmtree(household)
    with pytest.raises(FacerunError):
        recognizer.refresh()
    assert not recognizer.refresh()
    assert recognizer.identify_photo(orl / "s2" / "8.pgm")[0].name == "s2"


@pytest.mark.parametrize("pipeline", ["distilled", "fusion"])
def test_marking_strangers_costs_members_nothing(orl, tmp_path, pipeline):
    store(tmp_path / "model", read_model(shipped(pipeline)))
    enroll_photos(tmp_path / "model", "Ada", [orl / "s2/1.pgm", orl / "s2/2.pgm"])
    (before,) = Recognizer.load(tmp_path / "model").identify_photo(orl / "s2/8.pgm")
    for number in range(1, 6):  # One stranger, marked at each of their visits.
        enroll_photos(tmp_path / "model", None, [orl / f"s30/{number}.pgm"])
    (after,) = Recognizer.load(tmp_path / "model").identify_photo(orl / "s2/8.pgm")
    assert (after.name, after.distance) == ("Ada", pytest.approx(before.distance, abs=1e-5))


def test_samples_of_another_model_are_refused(household):
    before = contents(household)
    with pytest.raises(FacerunError, match="replaced meanwhile"):
        add_samples(household, "Ada", [read_model(household).gallery.embeddings[:1] + 1], "another space")
    assert contents(household) == before
