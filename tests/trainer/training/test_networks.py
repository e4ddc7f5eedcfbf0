import bz2
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto, helper, numpy_helper

from facerun import FacerunError, Recognizer
from facerun.core.network import load_network, shipped
from facerun.enrolment import enroll_photos
from facerun.model.household import save_model
from facerun.pretrained.bases import base_model
from facerun.pretrained.foreign import SCALINGS
from facerun.pretrained.graph import Graph
from facerun.pretrained.networks import resnet_graph


@pytest.fixture(scope="module")
def weights():
    return Path(os.environ.get("FACERUN_RESNET") or pytest.skip("set FACERUN_RESNET to dlib's ResNet file"))


def test_the_converted_resnet_gives_dlibs_embedding(weights):
    y, x = np.mgrid[:150, :150]
    rgb = np.stack([(3 * x + y) % 256, x * y // 40 % 256, 2 * y % 256])
    chip = ((rgb - np.reshape([122.782, 117.001, 104.298], (3, 1, 1))) / 256).astype(np.float32)
    by_dlib = [-0.055608, 0.080956, 0.021799, -0.032261, -0.086491, -0.035302]  # compute_face_descriptor of `rgb`
    assert_allclose(load_network(resnet_graph(weights))(chip[None])[0, :6], by_dlib, atol=2e-6)


def named_by(model, orl, folder):
    save_model(folder, model)
    for person in ("s2", "s3"):
        enroll_photos(folder, person, [orl / person / f"{n}.pgm" for n in range(1, 6)])
    recognizer = Recognizer.load(folder)
    return {n: recognizer.identify_photo(orl / f"s{n}" / "7.pgm")[0] for n in range(2, 30)}


def test_resnet_runs_from_the_model_folder_alone(weights, orl, tmp_path):
    faces = named_by(base_model("resnet", weights=weights, false_accept=0.01), orl, tmp_path)
    assert {n: face.name for n, face in faces.items() if face.name} == {2: "s2", 3: "s3"}


def embedder(path, *, channels_last=False, scales_itself=False):
    """A real, if weak, embedder: the pixels, pooled. Its embeddings all point nearly the same way."""
    nodes = [helper.make_node("Transpose", ["chip"], ["a"], perm=[0, 3, 1, 2] if channels_last else [0, 1, 2, 3])]
    nodes += [
        helper.make_node("Mul", ["a", "gain"], ["b"]) if scales_itself else helper.make_node("Identity", ["a"], ["b"])
    ]
    nodes += [helper.make_node("AveragePool", ["b"], ["c"], kernel_shape=[7, 7], strides=[7, 7])]
    nodes += [helper.make_node("Flatten", ["c"], ["out"])]
    shape = ["n", 112, 112, 3] if channels_last else ["n", 3, 112, 112]
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, s)] for name, s in (("chip", shape), ("out", None))]
    graph = helper.make_graph(nodes, "pooled", *ends, [numpy_helper.from_array(np.float32(1 / 255), "gain")])
    path.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    )
    return path


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("scales_itself", [False, True])
def test_any_embedder_is_fed_as_it_expects_and_errs_toward_no_name(orl, tmp_path, channels_last, scales_itself):
    path = embedder(tmp_path / "net.onnx", channels_last=channels_last, scales_itself=scales_itself)
    model = base_model("onnx", weights=path, false_accept=0.01)
    assert model.recipe.feature_settings["divisor"] == (1 if scales_itself else 127.5)
    faces = named_by(model, orl, tmp_path / "model")
    assert [faces[n].nearest for n in (2, 3)] == ["s2", "s3"]
    assert sum(face.name is not None for n, face in faces.items() if n > 3) <= 1


@pytest.mark.parametrize("pipeline", ["resnet", "onnx"])
@pytest.mark.parametrize(
    "content", [b"", b"<html>", b"BZh9 cut", bz2.compress(b"other"), shipped("finder.onnx").read_bytes()], ids=range(5)
)
def test_the_wrong_file_is_named_as_such(tmp_path, pipeline, content):
    (tmp_path / "wrong.bin").write_bytes(content)
    with pytest.raises(FacerunError, match=r"wrong\.bin is not"):
        base_model(pipeline, weights=tmp_path / "wrong.bin", false_accept=0.01)


def colour_embedder(path, *, bgr=False, scaling="signed", outside=False):
    """Pooled pixels and their redness, with its length as a first output."""
    graph, (mean, divisor) = Graph(), SCALINGS[scaling]
    rgb = graph("Gather", "chip", [2, 1, 0] if bgr else [0, 1, 2], axis=1)
    levels = graph("Add", graph("Mul", rgb, np.resize(divisor, (3, 1, 1))), np.reshape(mean, (3, 1, 1)))
    # Like a real network, it saturates when fed too much and sees only its biases when fed too little.
    grey = graph("Clip", graph("Conv", levels, np.full((1, 3, 7, 7), 1 / 147), strides=[7, 7]), 60.0, 200.0)
    red = graph("Relu", graph("Conv", levels, np.ones((1, 3, 7, 7)) * [[[1]], [[0]], [[-1]]] / 49, strides=[7, 7]))
    both = graph("Add", graph("Sub", grey, 130.0), red)
    graph("Flatten", graph("Add", both, graph("Gather", both, np.arange(16)[::-1], axis=3)), output="vector")
    graph("ReduceL2", "vector", axes=[1], output="length")
    outputs = {"length": (TensorProto.FLOAT, [1, 1]), "vector": (TensorProto.FLOAT, [1, 256])}
    model = onnx.load_from_string(graph.serialised("test", {"chip": (TensorProto.FLOAT, [1, 3, 112, 112])}, outputs))
    onnx.save(model, path, save_as_external_data=outside, location=f"{path.name}.data", size_threshold=500)
    return path


@pytest.mark.parametrize(("bgr", "scaling"), [(False, "signed"), (True, "signed"), (True, "unit"), (False, "raw")])
def test_channel_order_and_scaling_are_worked_out_shown_and_can_be_set(facetrain, album, tmp_path, bgr, scaling):
    path = colour_embedder(tmp_path / "net.onnx", bgr=bgr, scaling=scaling, outside=True)
    train = ("train", album((2, 3), (1, 2)), "--pipeline", "onnx", "--weights", path)
    assert f"--channels {'bgr' if bgr else 'rgb'} --scaling {scaling}" in facetrain(*train)[2]
    assert "--channels bgr --scaling imagenet" in facetrain(*train, "--channels", "bgr", "--scaling", "imagenet")[2]
    (tmp_path / "net.onnx.data").unlink()
    assert Recognizer.load().identify_photo(tmp_path / "photos/s2/1.pgm")[0].nearest == "s2"
    assert "net.onnx.data, which is missing" in facetrain(*train)[2]
