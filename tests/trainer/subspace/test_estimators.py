import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg
from scipy.optimize import approx_fprime
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import check_estimator

from facetrain.subspace import (
    BhattacharyyaProjection,
    ConstrainedKMeans,
    DiscriminantMask,
    GramPCA,
    RidgeLPP,
    ShrunkLDA,
    SvdLPP,
    UnitScale,
    ZigzagMask,
    ZonalMask,
)
from facetrain.subspace.bhattacharyya import error_bound
from facetrain.subspace.lpp import neighbour_graph

TRANSFORMERS = (
    BhattacharyyaProjection,
    DiscriminantMask,
    GramPCA,
    RidgeLPP,
    ShrunkLDA,
    SvdLPP,
    UnitScale,
    ZigzagMask,
    ZonalMask,
)


def classes(people=5, each=12, width=9, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(people), each)
    return rng.normal(size=(people, width))[y] * 1.5 + rng.normal(size=(len(y), width)) * rng.uniform(0.5, 2, width), y


def assert_same_axes(ours, theirs, atol=1e-6):
    ours, theirs = (axes / np.linalg.norm(axes, axis=1, keepdims=True) for axes in (ours, theirs))
    assert_allclose(np.abs(np.vecdot(ours, theirs)), 1, atol=atol)


@pytest.mark.parametrize("kind", [*TRANSFORMERS, ConstrainedKMeans])
def test_passes_scikit_learns_checks(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize("kind", TRANSFORMERS)
@pytest.mark.parametrize("case", ["identical", "one each", "one person"])
def test_degenerate_photos_give_finite_embeddings(kind, case):
    X, y = classes(3, 2, 16)
    X, y = {"identical": (X * 0 + 0.3, y), "one each": (X, np.arange(6)), "one person": (X, y * 0)}[case]
    embeddings = kind().fit(X.astype(np.float32), y).transform(X.astype(np.float32) + 1)
    assert embeddings.shape[1] >= 1
    assert np.isfinite(embeddings).all()


@pytest.mark.parametrize("kind", [GramPCA, ShrunkLDA, SvdLPP, RidgeLPP, DiscriminantMask])
def test_few_long_samples_never_cost_features_squared(kind):
    X, y = classes(4, 5, 4096)
    tracemalloc.start()
    kind().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4096**2


@pytest.mark.parametrize("width", [9, 200])
def test_pca_equals_scikit_learns(width):
    X, _ = classes(width=width)
    assert_same_axes(GramPCA(6).fit(X).components_, PCA(6, svd_solver="full").fit(X).components_)


def test_pca_counts_its_share_and_stops_at_the_rank():
    X, _ = classes(3, 7, 100)
    assert len(GramPCA(0.8).fit(X).components_) == 16
    assert len(GramPCA(500).fit(X.astype(np.float32)).components_) == 20


def test_unshrunk_lda_equals_scikit_learns():
    X, y = classes()
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(X, y).scalings_.T[:4]
    assert_same_axes(ShrunkLDA(shrinkage=0).fit(X, y).components_, theirs)


def test_zigzag_is_the_jpeg_order():
    X = np.random.default_rng(0).random((3, 64))
    assert ZigzagMask(10).fit(X).indices_.tolist() == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24]
    assert ZigzagMask(2, skip=3).fit(X).indices_.tolist() == [16, 9]


def test_the_zonal_mask_drops_the_corner_and_the_high_frequencies():
    assert ZonalMask(2, 3).fit(np.eye(16)).indices_.tolist() == [2, 6, 8, 9, 10]


def test_odct_ranks_as_the_f_test_does():
    X, y = classes(width=64)
    mask = DiscriminantMask(20).fit(X, y)
    assert mask.indices_.tolist() == np.argsort(-f_classif(X, y)[0])[:20].tolist()
    assert (mask.scores_.min(), mask.scores_.max()) == (0, 1)


def test_constrained_kmeans_finds_what_seeded_kmeans_finds_and_keeps_the_named():
    X, y = classes(width=40)
    told = np.where(np.arange(len(y)) % 12 < 3, y, -1)
    seeds = np.array([X[told == label].mean(axis=0) for label in range(5)])
    assert np.array_equal(ConstrainedKMeans().fit(X, told).transduction_, KMeans(5, init=seeds).fit(X).labels_)
    told[0] = 4
    assert ConstrainedKMeans().fit(X, told).transduction_[0] == 4


def test_the_graph_joins_only_one_persons_samples():
    X, y = classes()
    weights = neighbour_graph(X, y, 3).toarray()
    assert np.array_equal(weights, weights.T)
    assert not weights[y[:, None] != y].any()
    assert weights.sum(axis=1).min() >= 3


@pytest.mark.parametrize("lpp", [SvdLPP(3), RidgeLPP(3, ridge=0)])
def test_lpp_gives_the_smallest_generalised_eigenvectors(lpp):
    X, y = classes()
    weights, centred = neighbour_graph(X, y, 3).toarray(), X - X.mean(axis=0)
    degrees = np.diag(weights.sum(axis=1))
    vectors = linalg.eigh(centred.T @ (degrees - weights) @ centred, centred.T @ degrees @ centred)[1]
    assert_same_axes(lpp.fit(X, y).components_, vectors.T[:3])


def test_the_bounds_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    roots, projection = rng.normal(size=(4, 5, 9)), rng.normal(size=(2, 5))
    gaussians = rng.normal(size=(4, 5)) * 3, roots @ roots.swapaxes(1, 2), np.array(np.triu_indices(4, 1))
    numeric = approx_fprime(projection.ravel(), lambda flat: error_bound(flat.reshape(2, 5), *gaussians)[0])
    assert_allclose(error_bound(projection, *gaussians)[1].ravel(), numeric, atol=1e-5)


def test_the_bound_is_the_worked_distance():
    gaussians = np.array([[0.0], [2]]), np.array([[[1.0]], [[4]]]), np.array([[0], [1]])
    assert -np.log(error_bound(np.eye(1), *gaussians)[0]) == pytest.approx(0.311572, abs=1e-6)


def test_refinement_lowers_the_bound():
    bounds = BhattacharyyaProjection(2, max_iter=30).fit(*classes()).bounds_
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1] < 0.9 * bounds[0]
