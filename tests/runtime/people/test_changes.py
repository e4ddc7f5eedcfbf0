import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import pytest

from facerun import FacerunError, Recognizer
from facerun.core.network import shipped
from facerun.enrolment import enroll_photos
from facerun.household import forget, move, people, rename, samples
from facerun.model.folder import read_model
from facerun.model.household import read_household, save_model, update_household
from support.clips import contents, photos_of


def test_after_forgetting_no_byte_of_them_is_left(household, orl):
    enroll_photos(household, "Wilhelmina", photos_of(orl, "s9", 1, 2))
    rename(household, "wilhelmina", "Zoë Zeta")
    held, theirs = read_household(household), [sample.id for sample in samples(household, "Zoë Zeta")]
    traces = [held.crop(id)[-300:] for id in theirs] + [held.embeddings[id].tobytes()[:32] for id in theirs]
    traces.append("Zeta".encode("utf-32-le"))
    assert all(trace in b"".join(contents(household).values()) for trace in traces)
    forget(household, "Zoe\u0308 zeta")
    traces += [b"Zeta", b"Wilhelmina", "Wilhelmina".encode("utf-32-le")]
    assert not any(trace in b"".join(contents(household).values()) for trace in traces)


def test_forgetting_an_unknown_name_lists_the_known(household):
    before = contents(household)
    with pytest.raises(FacerunError, match="s1, s2, s3"):
        forget(household, "s4")
    assert contents(household) == before


def test_someone_a_subspace_was_fitted_on_needs_force(household):
    old = read_household(household)
    update_household(household, lambda: replace(old, fitted_on=frozenset(old.roster.samples)))
    with pytest.raises(FacerunError, match="facetrain train"):
        forget(household, "s2")
    forget(household, "s2", force=True)
    assert list(people(household)) == ["s1", "s3"]


@pytest.mark.parametrize(
    "name", ["", "  ", "\u200b", "\u3164", "a\nb", "a\x00", "\u202eabc", "a\udcff", "x" * 300, "Stranger", "UNKNOWN "]
)
def test_a_bad_name_is_refused_before_anything_is_written(tmp_path, orl, name):
    with pytest.raises(FacerunError, match="name"):
        enroll_photos(tmp_path / "model", name, [orl / "s1" / "1.pgm"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("spelling", ["zoë ann", "ZOE\u0308  Ann", "Zoë\u200b Ann\ufe0f", "Ｚoë\xa0Ann", "ZoëAnn"])
def test_another_spelling_is_the_same_person(tmp_path, orl, spelling):
    enroll_photos(tmp_path / "model", "Zoë Ann", photos_of(orl, "s9", 1))
    assert enroll_photos(tmp_path / "model", spelling, photos_of(orl, "s9", 2)).name == "Zoë Ann"
    assert people(tmp_path / "model") == {"Zoë Ann": 2}


def test_a_name_that_looks_like_a_path_stays_text(household, orl):
    before = set(household.parent.rglob("*"))
    (fate,) = enroll_photos(household, "../<b>a</b>/#", [orl / "s9" / "1.pgm"]).fates
    assert "../<b>a</b>/#" in people(household)
    assert set(household.parent.rglob("*")) - before == {household / "crops" / f"{fate.sample}.jpg"}


def test_renaming_merging_and_moving_reach_the_answers(household, orl):
    def names():
        return [Recognizer.load(household).identify_photo(orl / one / "8.pgm")[0].name for one in ("s2", "s3")]

    third = [sample.id for sample in samples(household, "s3")]
    assert rename(household, "s2", "S2") == "S2"
    with pytest.raises(FacerunError, match="--merge"):
        rename(household, "s3", "s2")
    assert rename(household, "s3", "s2", merge=True) == "S2"
    assert people(household) == {"S2": 10, "s1": 5}
    move(household, third, "Bo")
    assert names() == ["S2", "Bo"]
    move(household, third, None)
    assert names() == ["S2", None]
    move(household, [samples(household, None)[0].person], "Cy")
    assert names() == ["S2", "Cy"]
    with pytest.raises(FacerunError, match="is Cy's"):
        forget(household, "s1", third[:1])
    forget(household, "Cy", third)
    assert list(people(household)) == ["S2", "s1"]


def test_a_marked_stranger_loses_the_name_and_is_not_listed(household, orl):
    recognizer, photo = Recognizer.load(household), orl / "s2" / "8.pgm"
    assert recognizer.identify_photo(photo)[0].name == "s2"
    enroll_photos(household, None, [photo], force=True)
    assert recognizer.refresh()
    (face,) = recognizer.identify_photo(photo)
    assert (face.name, face.nearest) == (None, "s2")
    assert face.distance >= recognizer.threshold
    assert recognizer.identify_photo(orl / "s3" / "8.pgm")[0].name == "s3"
    assert list(people(household)) == ["s1", "s2", "s3"]


def test_writers_at_once_lose_nothing(household):
    ids = [sample.id for name in ("s1", "s2", "s3") for sample in samples(household, name)]
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        jobs = [pool.submit(move, household, [id], id) for id in ids]
        while not all(job.done() for job in jobs):
            assert sum(people(household).values()) == 15  # A reader never meets half a write.
    assert people(household) == dict.fromkeys(ids, 1)


def test_a_running_recogniser_outlives_a_damaged_copy(household, orl):
    recognizer = Recognizer.load(household)
    shutil.rmtree(household)
    with pytest.raises(FacerunError):
        recognizer.refresh()
    assert not recognizer.refresh()
    assert recognizer.identify_photo(orl / "s2" / "8.pgm")[0].name == "s2"


@pytest.mark.parametrize("pipeline", ["distilled", "fusion"])
def test_marking_strangers_costs_members_nothing(orl, tmp_path, pipeline):
    save_model(tmp_path / "model", read_model(shipped(pipeline)))
    enroll_photos(tmp_path / "model", "Ada", photos_of(orl, "s2", 1, 2))
    (before,) = Recognizer.load(tmp_path / "model").identify_photo(orl / "s2/8.pgm")
    for photo in photos_of(orl, "s30", 1, 2, 3, 4, 5):  # One stranger, marked at each of their visits.
        enroll_photos(tmp_path / "model", None, [photo])
    (after,) = Recognizer.load(tmp_path / "model").identify_photo(orl / "s2/8.pgm")
    assert (after.name, after.distance) == ("Ada", pytest.approx(before.distance, abs=1e-5))


@pytest.mark.parametrize("upset", [shutil.rmtree, lambda folder: save_model(folder, read_model(shipped("fusion")))])
def test_an_enrolment_is_refused_if_the_model_goes_meanwhile(household, orl, upset):
    def photos():
        upset(household)
        yield orl / "s9/1.pgm"

    with pytest.raises(FacerunError, match="meanwhile"):
        enroll_photos(household, "Ada", photos())
