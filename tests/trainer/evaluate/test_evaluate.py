import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from facetrain.data.splits import random_splits
from facetrain.evaluate.openset import Outcome, households
from facetrain.evaluate.results import Result
from facetrain.evaluate.trials import fit_split, run_trials
from facetrain.pipelines import PIPELINES
from facetrain.training.choices import Choices, choose_several
from facetrain.training.samples import Samples, extract

ALL = range(1, 11)
SCORES = ("pipeline", "accuracy", "std", "splits", "named")


def scores(records):
    return [[record[key] for key in SCORES] for record in records]


def test_splits_are_seeded_disjoint_and_per_person():
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(8), np.arange(6, 14)))
    splits = random_splits(labels, 5, 3, seed=1)
    for split, opened in zip(splits, households(splits, labels, 6, seed=1), strict=True):
        assert sorted([*split.train, *split.test]) == list(range(len(labels)))
        assert np.bincount(labels[split.train]).tolist() == [5] * 8
        assert np.bincount(labels[split.unnamed]).tolist() == [2] * 8
        assert len(set(labels[opened.train])) == 6
    assert np.array_equal(splits[0].train, random_splits(labels, 5, 1, seed=1)[0].train)
    assert not np.array_equal(splits[0].train, splits[1].train)


def test_the_shared_gram_matrix_gives_scikit_learns_answers(photo_set):
    pipeline = PIPELINES["pixels-pca"].but(classifier="nn", components=8)
    photos = photo_set(pipeline, range(1, 13), ALL)
    samples, labels = extract(pipeline, photos.chips), np.unique(photos.names, return_inverse=True)[1]
    splits = random_splits(labels, 2, 3, seed=0)
    for split, outcome in zip(splits, run_trials([pipeline], samples, labels, splits)[0], strict=True):
        oracle = make_pipeline(PCA(8, svd_solver="full"), KNeighborsClassifier(1))
        oracle.fit(samples.rows[split.train], labels[split.train])
        assert np.array_equal(outcome.nearest, oracle.predict(samples.rows[split.test]))


@pytest.mark.parametrize("name", ["zm-ccodct-lda", "pixels-lda", "bslpp"])
def test_nothing_is_fitted_on_test_photos(name):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(4), 7)
    rows, (split,) = rng.random((28, 64), np.float32), random_splits(labels, 5, 1, seed=0)
    changed = rows.copy()
    changed[split.test] = rng.random((8, 64))
    one, other = (fit_split(PIPELINES[name], Samples(X, np.ones(28, int)), labels, split) for X in (rows, changed))
    assert_allclose(one.embeddings.rows[split.train], other.embeddings.rows[split.train], atol=1e-6)


def test_scores_of_a_worked_example():
    # Four members, of whom the third is mistaken, then four strangers.
    labels, nearest = np.array([0, 0, 1, 1, 2, 2, 2, 2]), np.array([0, 0, 0, 1, 0, 0, 1, 1])
    distances, ranks = np.array([1, 3, 1, 5, 2, 4, 6, 7.0]), np.array([0, 0, 1, 0, 3, 3, 3, 3])
    columns = labels, nearest, distances, ranks, labels < 2
    result = Result(
        None, ["a", "b", "c"], [Outcome(*(column[:4] for column in columns))], [Outcome(*columns)], None, [1], 4, []
    )
    assert result.named_at(np.array([0.01, 0.25, 0.5])).tolist() == [0.25, 0.5, 0.75]
    assert result.cumulative_matches().tolist() == [0.75, 1, 1]
    assert result.confusions()[:2, :2].tolist() == [[2, 0], [1, 1]]


def test_several_pipelines_and_a_page_that_keeps_names_as_text(facetrain, album, tmp_path):
    photos, names = album(range(1, 9), ALL), ["fusion", "gabor-lda", "zm-ccodct", "ldp-pca", "svd-lpp-sift", "lbp"]
    for number in range(1, 9):
        (photos / f"s{number}").rename(photos / f"<b>李 $_{number}^$")
    options = "--cropped", "--train-per-person", 1, "--splits", 2, "--jobs", 1, "--report", tmp_path / "report.html"
    code, records, _ = facetrain("evaluate", photos, "--pipeline", ",".join(names), *options)
    assert (code, [record["pipeline"] for record in records]) == (0, names)
    assert all(0.5 < record["accuracy"] <= 1 and record["face_ms"] > 0 for record in records)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;李" in page
    assert "<b>" not in page
    assert page.count("<img") == page.count('src="data:') >= 6


@pytest.mark.parametrize(("people", "words"), [(3, "too few to tell how well"), (16, "Use distilled")])
def test_it_ends_in_advice_and_says_who_was_left_out(facetrain, album, tmp_path, people, words):
    album(range(1, people + 1), ALL)
    options = "--pipeline", "lbp,distilled", "--splits", 3, "--jobs", 1, "--report", tmp_path / "report.html"
    _, (classic, default), said = facetrain("evaluate", album([40], [1, 2]), *options)
    page = (tmp_path / "report.html").read_text()
    assert words in said and words in page.partition("<h2>Advice")[2] and "s40" in page.partition("<h2>Left out")[2]
    assert default["named_by_default"] > classic["named_by_default"] and default["strangers_by_default"] < 0.05
    assert page.index("<td>distilled") < page.index("<td>lbp")


def test_processes_and_a_dask_cluster_give_equal_results(facetrain, album):
    distributed = pytest.importorskip("distributed")
    command = (
        "evaluate",
        album(range(1, 11), ALL),
        "--cropped",
        "--pipeline",
        "gabor-lda,ccodct",
        "--train-per-person",
        2,
    )
    alone = scores(facetrain(*command, "--jobs", 1)[1])
    assert len(alone) == 2
    assert scores(facetrain(*command, "--jobs", 2)[1]) == alone
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None) as cluster:
        assert scores(facetrain(*command, "--scheduler", cluster.scheduler_address)[1]) == alone


def test_too_few_photos_to_test_on_is_explained(facetrain, album):
    code, _, said = facetrain("evaluate", album((1, 2, 3), (1, 2)), "--cropped", "--pipeline", "lbp")
    assert code == 1
    assert "lower --train-per-person" in said


def test_all_means_every_pipeline_that_takes_the_settings():
    assert [pipeline.name for pipeline in choose_several(["all"], Choices(metric="chi2"))] == ["lbp", "ldp"]
