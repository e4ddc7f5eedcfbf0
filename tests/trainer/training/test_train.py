from pathlib import Path

import numpy as np
import pytest

from facerun.core.errors import FacerunError
from facerun.model.embedder import Embedder
from facerun.model.matcher import Matcher
from facetrain.pipelines import PIPELINES
from facetrain.training.fitting import fit
from facetrain.training.samples import extract
from facetrain.training.train import train

FIRST, REST = range(1, 6), range(6, 11)


def names_given(model, photos):
    embed, matcher = Embedder(model), Matcher(model)
    return np.array([matcher.match(matcher.distances(embed(chip))).name for chip in photos.chips])


@pytest.mark.parametrize("name", ["gabor-lda", "gabor-pca", "lbp", "ldp-pca"])
def test_members_are_named_and_strangers_are_not(name, photo_set):
    pipeline, household = PIPELINES[name], range(1, 16)
    training = train(pipeline, photo_set(pipeline, household, FIRST))
    members, strangers = photo_set(pipeline, household, REST), photo_set(pipeline, range(16, 41), range(1, 11))
    assert np.mean(names_given(training.model, members) == np.array(members.names, object)) > 0.6
    assert np.mean([given is not None for given in names_given(training.model, strangers)]) <= 0.02
    assert np.mean(training.held_out.nearest == training.held_out.labels) > 0.9


def test_the_accuracy_estimate_is_chance_when_the_names_mean_nothing(photo_set):
    pipeline = PIPELINES["gabor-lda"]
    photos = photo_set(pipeline, range(1, 11), FIRST)
    np.random.default_rng(0).shuffle(photos.names)
    held_out = train(pipeline, photos).held_out
    assert np.mean(held_out.nearest == held_out.labels) < 0.3


@pytest.mark.parametrize(("people", "photos"), [((1,), FIRST), ((1, 2), FIRST), ((1, 2, 3), (1,))])
def test_too_little_to_calibrate_on_names_nobody_and_says_so(people, photos, photo_set):
    pipeline = PIPELINES["gabor-pca"]
    given = photo_set(pipeline, people, photos)
    training = train(pipeline, given)
    assert set(names_given(training.model, given)) == {None}
    assert "names nobody" in training.warnings[0]
    assert "distilled" in training.warnings[0]


@pytest.mark.parametrize("name", [name for name, row in PIPELINES.items() if not row.pretrained and name != "lpp-sift"])
@pytest.mark.parametrize("case", ["one photo", "one each", "identical", "twins", "blank"])
def test_poor_photos_give_a_model_or_a_reason(name, case, photo_set):
    pipeline = PIPELINES[name]
    pipeline = pipeline.but(components=5000) if pipeline.counted else pipeline
    photos = photo_set(pipeline, (1,) if case == "one photo" else (1, 2, 3), (1,) if case.startswith("one") else (1, 2))
    if case == "identical":
        photos.chips = [photos.chips[0]] * 6
    elif case == "twins":
        photos.chips[2:] = [photos.chips[2]] * 4
    elif case == "blank":
        photos.chips[2:] = [photos.chips[0] * 0] * 4
    try:
        model = train(pipeline, photos, file_format="npz").model
    except FacerunError as error:
        assert "at least 2" in str(error)
        assert case in ("one photo", "identical") or pipeline.has_keypoints
    else:
        assert np.isfinite(model.threshold)
        assert np.isfinite(Matcher(model).distances(Embedder(model)(photos.chips[0]))).all()


def test_unlabelled_photos_join_only_the_right_galleries(facetrain, album):
    named, loose = album(range(1, 21), (1, 2, 3)), album(range(1, 41), range(4, 11), "loose")
    code, (summary,), _ = facetrain("train", named, "--cropped", "--pipeline", "zm-ccodct", "--unlabelled", loose)
    assert code == 0
    assert len(summary["admitted"]) >= 40
    assert all(Path(entry["source"]).parent.name == entry["name"] for entry in summary["admitted"])
    assert summary["photos"] > len(summary["admitted"]) + 50


def test_recomputed_patches_give_the_same_model(photo_set, monkeypatch):
    pipeline = PIPELINES["svd-lpp-sift"]
    photos = photo_set(pipeline, (1, 2), (1, 2))
    held = train(pipeline, photos).model.gallery.embeddings
    monkeypatch.setattr("facetrain.training.samples.MAX_HELD", 1)
    np.testing.assert_allclose(train(pipeline, photos).model.gallery.embeddings, held, atol=1e-5)


def test_a_shared_memo_changes_no_embedding(photo_set):
    photos = photo_set(PIPELINES["odct"], range(1, 9), FIRST)
    samples, labels, memo = (
        extract(PIPELINES["odct"], photos.chips),
        np.unique(photos.names, return_inverse=True)[1],
        {},
    )
    everyone = np.arange(len(labels))
    for name, size in (("odct-lda", 30), ("odct-lda", 10), ("odct-pca", 10), ("odct", 50), ("zm-odct", 5)):
        pipeline = PIPELINES[name].but(components=size)
        shared, alone = (fit(pipeline, samples, everyone, labels, cache) for cache in (memo, None))
        np.testing.assert_allclose(shared.embeddings.rows, alone.embeddings.rows, atol=1e-5)
