"""Taking any ONNX face embedder in as a feature, and working out how it wants to be fed."""

import logging
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import onnx

from facerun.core.arrays import Floats, Pixels
from facerun.core.errors import FacerunError
from facerun.core.network import Network, load_network
from facerun.model.recipe import Recipe, build_extractor
from facerun.pretrained.networks import ARCFACE, MAX_BYTES, Feeding, read_weights
from facerun.pretrained.statistics import settings_from_synthetic
from facerun.sources.photos import UnreadablePhotoError, list_photos, read_photo
from facerun.vision.align import align
from facerun.vision.detect import Detector
from facerun.vision.geometry import to_bgr, to_grey
from facerun.vision.synthetic import synthetic_faces

log = logging.getLogger(__name__)
SYNTHETIC_FACES, REAL_FACES = 60, 12
# What is taken from each of red, green and blue, and what they are then divided by.
SCALINGS: dict[str, tuple[list[float], float | list[float]]] = {
    "signed": ([127.5] * 3, 127.5),
    "raw": ([0.0] * 3, 1.0),
    "unit": ([0.0] * 3, 255.0),
    "imagenet": ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
}
CLEAR_LEAD = 1.15  # Another scaling must separate faces this much better than the one that the graph suggests.


def any_embedder(weights: Path, feeding: Feeding) -> tuple[Recipe, bytes]:
    """Return the calibrated recipe for an ONNX face embedder, and its graph as one file with one output."""
    data = read_weights(weights)
    faces, landmarks = synthetic_faces(SYNTHETIC_FACES, 128)
    synthetic = [align(face, landmarks, ARCFACE) for face in faces]
    try:
        model = _whole(onnx.load_from_string(data), weights)
        constants = {tensor.name for tensor in model.graph.initializer}
        (source,) = (value for value in model.graph.input if value.name not in constants)
        channels_last = source.type.tensor_type.shape.dim[3].dim_value == 3
        data, network = _with_embedding_only(model, (1, 112, 112, 3) if channels_last else (1, 3, 112, 112))
    except FacerunError:
        raise
    except Exception:  # protobuf and onnxruntime have no narrower class in common.
        raise FacerunError(
            f"{weights} is not an ONNX face embedder, which takes one 112x112 colour chip and gives a vector. "
            "Check the file; for dlib's .dat use --pipeline resnet."
        ) from None

    def recipe_for(scaling: str, channels: str) -> Recipe:
        mean, divisor = SCALINGS[scaling]
        settings = {"mean_rgb": mean, "divisor": divisor, "channels_last": channels_last, "bgr": channels == "bgr"}
        return Recipe("onnx", ARCFACE, "network", settings, classifier="calibrated", metric="cosine")

    def embedded(chips: list[Pixels], scaling: str, channels: str = "rgb") -> Floats:
        return np.concatenate(list(map(build_extractor(recipe_for(scaling, channels), network), chips)))

    real = _real_faces(feeding.photos) if feeding.photos else []
    trial = real + synthetic[:REAL_FACES]
    greys = [to_bgr(to_grey(chip)) for chip in trial]

    scalings = ["raw", "unit"] if _scales_itself(model.graph, source.name) else list(SCALINGS)  # likeliest first

    def separation(scaling: str) -> float:
        """How much nearer a face is to its own mirror image than to other faces. Fed wrongly, all faces blur."""
        cosines = embedded(greys, scaling) @ embedded([cv2.flip(chip, 1) for chip in greys], scaling).T
        lead = CLEAR_LEAD if scaling == scalings[0] else 1
        return lead * (1e-3 + float(np.nan_to_num(np.diagonal(cosines).mean() - cosines.mean())))

    scaling = feeding.scaling or max(scalings, key=separation)
    # A network reads natural colours, and treats blue faces much as grey ones. This held for 98% of single faces
    # with MobileFaceNet and 91% with dlib's ResNet.
    plain = embedded(greys, scaling)
    channels = feeding.channels or min(
        ("rgb", "bgr"), key=lambda order: round(float(np.vecdot(plain, embedded(trial, scaling, order)).mean()), 3)
    )
    log.info("Feeding %s with --channels %s --scaling %s.", weights.name, channels, scaling)
    calibration = settings_from_synthetic(embedded(synthetic, scaling, channels))
    return replace(recipe_for(scaling, channels), classifier_settings=calibration), data


def _whole(model: onnx.ModelProto, path: Path) -> onnx.ModelProto:
    """Take in the weights that an exporter left in a file beside the graph."""
    outside = [{entry.key: entry.value for entry in tensor.external_data} for tensor in model.graph.initializer]
    for name in {entry["location"] for entry in outside if entry}:
        if not (path.parent / name).is_file() or (path.parent / name).stat().st_size > MAX_BYTES:
            raise FacerunError(f"{path} keeps its weights in {name}, which is missing or over 1 GB. Put it beside it.")
    onnx.load_external_data_for_model(model, str(path.parent))
    return model


def _with_embedding_only(model: onnx.ModelProto, shape: tuple[int, ...]) -> tuple[bytes, Network]:
    """Keep the first output that is a vector and follows the input. Some networks also give its length."""
    for output in [onnx.ValueInfoProto.FromString(value.SerializeToString()) for value in model.graph.output]:
        del model.graph.output[:]
        model.graph.output.append(output)
        network = load_network(data := model.SerializeToString())
        one, other = map(network, np.random.default_rng(0).random((2, *shape), np.float32))
        if 16 <= one.size == max(one.shape) <= 8192 and not np.array_equal(one, other):
            return data, network
    raise ValueError("no output is an embedding")


def _scales_itself(graph: onnx.GraphProto, name: str) -> bool:
    """SFace and networks from MXNet take levels of 0 to 255 and start with arithmetic; most others take -1 to 1."""
    for node in graph.node:
        if name in node.input:
            if node.op_type not in ("Identity", "Transpose", "Cast"):
                return node.op_type in ("Sub", "Add", "Mul", "Div")
            name = node.output[0]
    return False


def _real_faces(folder: Path) -> list[Pixels]:
    detector, paths, chips = Detector(), list(list_photos([folder])), []
    for path in islice(paths, 0, None, 1 + len(paths) // REAL_FACES):
        with suppress(UnreadablePhotoError):
            image = read_photo(path).pixels
            chips += [align(image, face.landmarks_xy, ARCFACE) for face in detector.detect(image)[:1]]
    return chips
