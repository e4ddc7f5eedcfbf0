"""The recognisers under test, behind one interface, and the photos that they are tested on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from facerun.arrays import Floats, Indices, Pixels
from facerun.model.embedder import Embedder
from facerun.model.gallery import Gallery
from facerun.model.judge import Judge
from facerun.model.model import Model
from facerun.sources.photos import list_photos, read_photo
from facerun.vision.align import ChipGeometry
from facerun.vision.detect import Detection, Detector
from facerun.vision.pose import to_bgr
from facerun.vision.view import View, view_of, view_of_crop
from faces import SHARED_DATA
from facetrain.base.networks import RESNET, resnet_graph
from facetrain.holdout import fold_of
from facetrain.photos import central_face
from peers import Peers

DETECTOR = Detector()
CROPPED_SETS = ("orl", "yale_b")


@dataclass(frozen=True, eq=False)
class Shot:
    path: Path
    pixels: Pixels
    face: Detection | None  # None where the photo is exactly one face

    @classmethod
    def of(cls, path: Path, pixels: Pixels) -> "Shot | None":
        if path.parent.parent.name in CROPPED_SETS:
            return cls(path, pixels, None)
        face = central_face(pixels, DETECTOR)
        return cls(path, pixels, face) if face else None

    def view(self, geometry: ChipGeometry) -> View:
        return view_of(self.pixels, self.face, geometry) if self.face else view_of_crop(self.pixels, geometry, DETECTOR)


def load_shots(name: str) -> list[Shot]:
    """Return a set's photos, without exact copies; of LFW, only the people that no tested model was fitted on."""
    paths = [path for path in list_photos([SHARED_DATA / name]) if name != "lfw" or fold_of(path.parent.name) == 0]
    paths = list({path.read_bytes(): path for path in paths}.values())
    shots = [shot for path in paths if (shot := Shot.of(path, read_photo(path).pixels))]
    print(f"{name}: a face in {len(shots)} of {len(paths)} photos", flush=True)
    return shots


def jolted(shot: Shot, rng: np.random.Generator) -> Shot:
    """Return the next frame of a burst: the same moment, a little moved, with new noise."""
    height, width = shot.pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 0.5), 1)
    matrix[:, 2] = matrix[:, 2] + rng.normal(0, 0.7, 2)
    moved = cv2.warpAffine(shot.pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return Shot.of(shot.path, np.clip(moved + rng.normal(0, 2, moved.shape), 0, 255).astype(np.uint8)) or shot


@dataclass(frozen=True)
class System:
    describe: Callable[[Shot], Floats]
    match: Callable[
        [Floats, Indices, Floats], tuple[Indices, Floats]
    ]  # gallery, its people, probes -> nearest, distance
    threshold: float | None  # OpenCV's recognisers have no default


def ours(model: Model) -> System:
    embedder = Embedder(model)

    def describe(shot: Shot) -> Floats:
        view = shot.view(embedder.geometry)
        return np.append(embedder(view.chip), np.float32(view.flaw is None))

    def match(gallery: Floats, people: Indices, probes: Floats) -> tuple[Indices, Floats]:
        judge = Judge(
            replace(model, gallery=Gallery.of([str(person) for person in people], list(gallery[:, None, :-1])))
        )
        verdicts = [judge.verdict(judge.distances(probe[None, :-1], judgeable=bool(probe[-1]))) for probe in probes]
        return np.array([int(v.nearest or -1) for v in verdicts]), np.array([v.distance for v in verdicts])

    return System(describe, match, model.threshold)


def resnet_as_any_embedder(weights: Path, path: Path) -> Path:
    """Write dlib's network behind a 112-pixel input, so that `--pipeline onnx` meets a real, unknown network."""
    model, settings = onnx.load_from_string(resnet_graph(weights)), RESNET.feature_settings
    constants = {
        "mean": np.reshape(settings["mean_rgb"], (3, 1, 1)).astype(np.float32),
        "divisor": np.array(settings["divisor"], np.float32),
        "edges": np.array([0, 0, -19, -6, 0, 0, 7, -6]),  # The usual chip shows more forehead and less chin.
        "size": np.array([1, 3, 150, 150]),
    }
    front = [
        helper.make_node("Sub", ["usual", "mean"], ["centred"]),
        helper.make_node("Div", ["centred", "divisor"], ["scaled"]),
        helper.make_node("Pad", ["scaled", "edges"], ["framed"], mode="edge"),
        helper.make_node("Resize", ["framed", "", "", "size"], ["chip"], mode="linear"),
    ]
    for node in reversed(front):
        model.graph.node.insert(0, node)
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("usual", onnx.TensorProto.FLOAT, [1, 3, 112, 112]))
    onnx.save(model, path)
    return path


def opencv(kind: str, peers: Peers) -> System:
    """They get our aligned chips, which serve them better than a detector's boxes."""

    def match(gallery: Floats, people: Indices, probes: Floats) -> tuple[Indices, Floats]:
        nearest, distances = peers("opencv_match", kind, gallery, people, probes)
        return np.array(nearest), np.array(distances)

    return System(lambda shot: shot.view(ChipGeometry.around_face(80)).chip, match, None)


def face_recognition(peers: Peers) -> System:
    def describe(shot: Shot) -> Floats:
        face = shot.face or DETECTOR.fit_to_crop(shot.pixels)
        height, width = shot.pixels.shape[:2]
        return peers("encode", to_bgr(shot.pixels), face.box(shot.pixels.shape) if face else (0, 0, width, height))

    def match(gallery: Floats, people: Indices, probes: Floats) -> tuple[Indices, Floats]:
        distances = np.linalg.norm(probes[:, None] - gallery, axis=2)
        return people[distances.argmin(axis=1)], distances.min(axis=1)

    return System(describe, match, 0.6)
