"""Taking a user's network weights in as a feature."""

import bz2
import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from facerun.core.errors import FacerunError
from facerun.core.network import load_network
from facerun.model.recipe import Recipe, build_extractor
from facerun.vision.align import ChipGeometry, align
from facerun.vision.synthetic import synthetic_faces
from facetrain.export.dlib import SIDE, resnet_to_onnx
from facetrain.training.statistics import settings_from_synthetic

RESNET_FILE = "dlib_face_recognition_resnet_model_v1.dat"
RESNET_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
MAX_BYTES = 1 << 30
SYNTHETIC_FACES = 60


def _recipe(pipeline: str, side: int, landmarks_xy: list[tuple[float, float]], **feature_settings: object) -> Recipe:
    template = tuple((round((x + 0.5) / side - 0.5, 4), round((y + 0.5) / side - 0.5, 4)) for x, y in landmarks_xy)
    chip = ChipGeometry(side, template, colour=True, realign=True)
    return Recipe(pipeline, chip, "network", feature_settings, classifier="calibrated", metric="cosine")


RESNET = _recipe(
    "resnet",
    SIDE,
    [(45, 45.5), (102.8, 45.5), (74.6, 76.1), (50.8, 102.4), (98.8, 101.7)],
    mean_rgb=[122.782, 117.001, 104.298],
    divisor=256,
    channels_last=False,
)
# The 112-pixel chip that ArcFace, SFace and their kin are trained on.
_USUAL_LANDMARKS = [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]


def _read(weights: Path) -> bytes:
    if weights.stat().st_size > MAX_BYTES:
        raise FacerunError(f"{weights} is over the limit of 1 GB for --weights. Use a smaller network.")
    return weights.read_bytes()


def resnet_graph(weights: Path) -> bytes:
    """Return dlib's network as ONNX, from its file as downloaded or unpacked."""
    data = _read(weights)
    try:
        data = bz2.BZ2Decompressor().decompress(data, MAX_BYTES // 16) if data.startswith(b"BZh") else data
    except OSError:
        data = b""
    # The shipped score statistics hold for these weights alone.
    if hashlib.sha256(data).hexdigest() != RESNET_SHA256:
        raise FacerunError(
            f"{weights} is not {RESNET_FILE}, or is damaged. Get that file from github.com/davisking/dlib-models; "
            "for an ONNX network use --pipeline onnx."
        )
    return resnet_to_onnx(data)


def any_embedder(weights: Path) -> tuple[Recipe, bytes]:
    """Return the calibrated recipe for an ONNX face embedder, and its graph."""
    data = _read(weights)
    try:
        graph = onnx.load_from_string(data).graph
        constants = {tensor.name for tensor in graph.initializer}
        (source,) = (value for value in graph.input if value.name not in constants)
        shape = [axis.dim_value for axis in source.type.tensor_type.shape.dim][1:]
        mean, divisor = (0.0, 1.0) if _scales_itself(graph, source.name) else (127.5, 127.5)
        recipe = _recipe(
            "onnx", 112, _USUAL_LANDMARKS, mean_rgb=[mean] * 3, divisor=divisor, channels_last=shape[2] == 3
        )
        extract = build_extractor(recipe, load_network(data))
        faces, landmarks = synthetic_faces(SYNTHETIC_FACES, 128)
        embeddings = np.concatenate([extract(align(face, landmarks, recipe.chip)) for face in faces])
        usable = len(graph.output) == 1 and 16 <= embeddings.shape[1] <= 8192 and embeddings.std(axis=0).max() > 1e-6
    except Exception:  # protobuf and onnxruntime have no narrower class in common.
        usable = False
    if not usable:
        raise FacerunError(
            f"{weights} is not an ONNX face embedder, which takes one 112x112 RGB chip and gives one vector. "
            "Check the file; for dlib's .dat use --pipeline resnet."
        )
    return replace(recipe, classifier_settings=settings_from_synthetic(embeddings)), data


def _scales_itself(graph: onnx.GraphProto, name: str) -> bool:
    """SFace and networks from MXNet take levels of 0 to 255 and start with arithmetic; the rest take -1 to 1."""
    for node in graph.node:
        if name in node.input:
            if node.op_type not in ("Identity", "Transpose", "Cast"):
                return node.op_type in ("Sub", "Add", "Mul", "Div")
            name = node.output[0]
    return False
