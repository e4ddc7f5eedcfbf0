"""The chips of other makers' networks, and taking dlib's in as a feature."""

import bz2
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from facerun.core.errors import FacerunError
from facerun.model.recipe import Recipe
from facerun.vision.align import ChipGeometry

RESNET_FILE = "dlib_face_recognition_resnet_model_v1.dat"
RESNET_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
RESNET_SIDE, MAX_BYTES = 150, 1 << 30


@dataclass(frozen=True, slots=True)
class Feeding:
    channels: str | None = None  # "rgb" or "bgr"; None to work it out
    scaling: str | None = None  # of `foreign.SCALINGS`; likewise
    photos: Path | None = None  # real faces to work them out from


def _chip(side: int, landmarks_xy: list[tuple[float, float]]) -> ChipGeometry:
    template = tuple((round((x + 0.5) / side - 0.5, 4), round((y + 0.5) / side - 0.5, 4)) for x, y in landmarks_xy)
    return ChipGeometry(side, template, colour=True, realign=True)


RESNET = Recipe(
    "resnet",
    _chip(RESNET_SIDE, [(45, 45.5), (102.8, 45.5), (74.6, 76.1), (50.8, 102.4), (98.8, 101.7)]),
    "network",
    {"mean_rgb": [122.782, 117.001, 104.298], "divisor": 256, "channels_last": False},
    classifier="calibrated",
    metric="cosine",
)
# The chip that ArcFace, SFace and their kin are trained on.
_ARCFACE_XY = [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
ARCFACE = replace(_chip(112, _ARCFACE_XY), fit_in_chip=True)


def read_weights(weights: Path) -> bytes:
    if weights.stat().st_size > MAX_BYTES:
        raise FacerunError(f"{weights} is over the limit of 1 GB for --weights. Use a smaller network.")
    return weights.read_bytes()


def resnet_graph(weights: Path) -> bytes:
    """Return dlib's network as ONNX, from its file as downloaded or unpacked."""
    from facerun.pretrained.dlib import resnet_to_onnx  # It needs the onnx package.

    data = read_weights(weights)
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
    return resnet_to_onnx(data, RESNET_SIDE)
