"""Every pipeline trains, exports, and gives the trainer's answers on the device."""

import re
from dataclasses import replace

import cv2
import numpy as np
import onnxruntime
import pytest
import skl2onnx
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import facerun
from facerun.classifiers.gallery import STRANGER, Gallery
from facerun.core import network
from facerun.model.embedder import Embedder
from facerun.model.folder import read_model
from facerun.model.household import save_model
from facerun.model.matcher import Matcher
from facerun.pretrained.graph import OPSET
from faces import ROOT, scene
from facetrain.export import build_model, fold, to_onnx
from facetrain.export.standalone import standalone
from facetrain.pipelines import PIPELINES
from facetrain.subspace import DiscriminantMask, ShrunkLDA, UnitScale, ZonalMask
from facetrain.training.choices import Choices, choose
from facetrain.training.fitting import distances, fit
from facetrain.training.samples import extract

PEOPLE, TRAIN, TEST = (1, 2, 3, 4), (1, 2, 3), (4, 5)
PAPERS = [name for name, row in PIPELINES.items() if not row.pretrained]


def fitted(pipeline, photo_set):
    """Return the fit, with the test photos embedded last, their chips, and the gallery."""
    train, test = photo_set(pipeline, PEOPLE, TRAIN), photo_set(pipeline, PEOPLE, TEST)
    labels = np.unique(train.names, return_inverse=True)[1]
    state = fit(pipeline, extract(pipeline, train.chips + test.chips), np.arange(len(labels)), labels)
    return state, test.chips, Gallery.of(train.names, state.embeddings.of(state.train))


@pytest.mark.parametrize(
    ("name", "choices"),
    [(name, Choices()) for name in PAPERS]
    + [(name, Choices(paper=True)) for name in ("ldp", "gabor-lda", "svd-lpp-sift")]
    + [("pixels-pca", Choices(light=light, classifier="nc")) for light in ("dog", "equalize")],
)
def test_the_device_gives_the_trainers_answers(name, choices, photo_set, orl_photos, tmp_path):
    pipeline = choose(name, choices)
    state, chips, gallery = fitted(pipeline, photo_set)
    table = distances(pipeline, state, len(state.train) + np.arange(len(chips)), len(PEOPLE))
    threshold = float(np.sort(table.min(axis=1))[3:5].mean())
    paths = [path for _, path in orl_photos(PEOPLE, TEST)]
    for file_format in ("onnx", "npz"):
        folder = tmp_path / file_format
        save_model(folder, build_model(pipeline, pipeline.geometry, state.steps, gallery, threshold, file_format))
        assert (folder / f"subspace.{file_format}").exists()
        embed, recognizer = Embedder(read_model(folder)), facerun.Recognizer.load(folder)
        for chip, path, row in zip(chips, paths, table, strict=True):
            features = embed.extract(chip)
            assert_allclose(embed(chip), make_pipeline(*state.steps, "passthrough").transform(features), atol=1e-4)
            (face,) = recognizer.identify(cv2.imread(str(path)), cropped=True)
            assert face.nearest == gallery.names[row.argmin()]
            assert face.name == (face.nearest if row.min() < threshold else None)
            assert face.distance == pytest.approx(row.min(), abs=1e-4, rel=1e-4)
    (blank,) = recognizer.identify(np.full((112, 92, 3), 128, np.uint8), cropped=True)
    assert blank.name is None
    assert np.isfinite(blank.distance)
    events = recognizer.watch([scene([(paths[0], 160, 120, 150)], (320, 240))] * 8, fps=5, still_faces=True)
    assert [event.kind for event in events if event.kind != "identified"] == ["arrived", "left"]


@pytest.mark.parametrize("name", ["gabor-lda", "lbp", "svd-lpp-sift"])
def test_opencv_runs_the_onnx_subspace_where_onnxruntime_is_missing(name, photo_set, monkeypatch):
    pipeline = PIPELINES[name]
    state, chips, gallery = fitted(pipeline, photo_set)
    monkeypatch.setattr(network, "has_onnxruntime", lambda: False)
    embed = Embedder(build_model(pipeline, pipeline.geometry, state.steps, gallery, 1, "onnx"))
    for chip, expected in zip(chips, state.embeddings.of(len(state.train) + np.arange(len(chips))), strict=True):
        assert_allclose(embed(chip), expected, atol=1e-4)


def test_skl2onnx_converts_a_users_own_pipeline_and_folding_agrees_with_it():
    X, y = np.random.default_rng(0).random((30, 64), np.float32), np.arange(30) % 5
    steps = make_pipeline(ZonalMask(1, 6), DiscriminantMask(12), ShrunkLDA(), UnitScale()).fit(X, y)
    for graph in (
        skl2onnx.to_onnx(steps, X[:1], target_opset=OPSET).SerializeToString(),
        to_onnx(fold(list(steps)), 4),
    ):
        assert_allclose(network.load_network(graph)(X), steps.transform(X), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "classifier", "metric"),
    [("gabor-lda", classifier, metric) for classifier in ("nn", "nc", "nfl") for metric in ("l1", "l2", "cosine")]
    + [("lbp", "nn", "chi2"), ("zm-odct", None, None), ("fusion", None, None), ("distilled", None, None)],
)
def test_the_standalone_file_agrees_with_the_device(name, classifier, metric, photo_set):
    pipeline = choose(name, Choices(classifier, metric))
    state, chips, gallery = fitted(pipeline, photo_set)
    gallery = replace(gallery, names=("Zoë", STRANGER, "李", "s4"))
    model = build_model(pipeline, pipeline.geometry, state.steps, gallery, 1, "onnx")
    embed = Embedder(model)
    nearest_distances = sorted(Matcher(model).distances(embed(chip)).min() for chip in chips)
    model = replace(model, threshold=float(np.mean(nearest_distances[2:4])))
    matcher = Matcher(model)
    matches = [matcher.match(matcher.distances(embed(chip))) for chip in chips]

    session = onnxruntime.InferenceSession(standalone(model))
    features = np.concatenate([embed.extract(chip) for chip in chips])
    names, nearest, found = session.run(["name", "nearest", "distance"], {"features": features})
    assert names.tolist() == [match.name or "" for match in matches]
    assert nearest.tolist() == [match.nearest for match in matches]
    assert_allclose(found, [match.distance for match in matches], atol=1e-4, rtol=1e-4)
    assert names[2:4].tolist() == ["", ""]
    assert any(names)


def test_the_documented_example_names_members_on_the_default_model(
    facetrain, album, orl, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    facetrain("train", album((2, 3), (1, 2, 3)), "--out", "model")
    facetrain("export", "model", "--standalone", "faces.onnx")
    cv2.imwrite("face.png", scene([(orl / "s2/8.pgm", 200, 300, 150)]))
    exec(re.search("(?s)```python(.*?)```", (ROOT / "docs/export.md").read_text())[1], {})
    assert "'s2'" in capsys.readouterr().out
