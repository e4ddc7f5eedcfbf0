"""From fitted steps to the files of a model. Importing this teaches skl2onnx every mask and subspace."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
import skl2onnx
from onnx import numpy_helper
from skl2onnx.common.data_types import FloatTensorType

from facerun.classifiers.gallery import Gallery
from facerun.model.model import SUBSPACE_NPZ, SUBSPACE_ONNX, Model
from facerun.model.projection import Projection
from facerun.pretrained.graph import IR_VERSION, OPSET
from facerun.pretrained.stored import space_of, to_npz
from facerun.vision.align import ChipGeometry
from facetrain import subspace
from facetrain.pipelines import Pipeline
from facetrain.subspace import LinearStep


def fold(steps: Sequence[LinearStep]) -> Projection:
    """Return steps that were fitted one after another as one matrix."""
    matrix = None
    for step in reversed(steps):
        matrix = step.pull_back(matrix)
    # The first step centres the training rows, so the later means are zero.
    return Projection() if matrix is None else Projection(steps[0].mean_.astype(np.float32), matrix.astype(np.float32))


class Folded(LinearStep):
    """A projection in the form that skl2onnx converts."""

    def __init__(self, projection: Projection) -> None:
        self.projection = projection


def _projection(operator: Any) -> Projection:
    step = operator.raw_operator
    return step.projection if isinstance(step, Folded) else fold([step])


def _shape(operator: Any) -> None:
    components, (rows, width) = _projection(operator).components, operator.inputs[0].type.shape
    operator.outputs[0].type = FloatTensorType([rows, width if components is None else len(components)])


def _convert(scope: Any, operator: Any, container: Any) -> None:
    projection, source, target = _projection(operator), operator.inputs[0].full_name, operator.outputs[0].full_name

    def add(kind: str, inputs: list[str], output: str, **attributes: int) -> None:
        container.add_node(
            kind, inputs, output, op_version=OPSET, name=scope.get_unique_operator_name(kind), **attributes
        )

    if projection.mean is None or projection.components is None:
        add("Identity", [source], target)
        return
    mean, components, centred = map(scope.get_unique_variable_name, ("mean", "components", "centred"))
    for name, values in ((mean, projection.mean[None]), (components, projection.components)):
        container.add_initializer(name, onnx.TensorProto.FLOAT, values.shape, numpy_helper.from_array(values, name))
    add("Sub", [source, mean], centred)
    add("Gemm", [centred, components], target, transB=1)


for _kind in (Folded, *(getattr(subspace, name) for name in subspace.__all__)):
    if isinstance(_kind, type) and issubclass(_kind, LinearStep):
        skl2onnx.update_registered_converter(_kind, f"Facetrain{_kind.__name__}", _shape, _convert)


def to_onnx(projection: Projection, embedding_width: int) -> bytes:
    width = embedding_width if projection.mean is None else len(projection.mean)
    graph = skl2onnx.convert_sklearn(
        Folded(projection),
        "subspace",
        [("features", FloatTensorType([None, width]))],
        final_types=[("embedding", FloatTensorType([None, embedding_width]))],
        target_opset=OPSET,
    )
    graph.ir_version = IR_VERSION
    return graph.SerializeToString()


def stored_projection(model: Model) -> Projection:
    """Return a model's subspace, whichever format holds it."""
    if SUBSPACE_NPZ in model.files:
        return Projection.from_npz(model.files[SUBSPACE_NPZ])
    arrays = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in onnx.load_from_string(model.files[SUBSPACE_ONNX]).graph.initializer
    }
    return Projection(arrays["mean"][0], arrays["components"]) if arrays else Projection()


def build_model(
    pipeline: Pipeline,
    geometry: ChipGeometry,
    steps: Sequence[LinearStep],
    gallery: Gallery,
    threshold: float,
    file_format: str,
) -> Model:
    """Return the model in the format "onnx" or "npz"."""
    recipe = pipeline.recipe(geometry)
    if pipeline.base:
        projection, model = stored_projection(pipeline.base), replace(pipeline.base, recipe=recipe, gallery=gallery)
    else:
        projection = fold(steps)
        model = Model(recipe, threshold, space_of(recipe, projection), True, {}, gallery)
    files = {name: data for name, data in model.files.items() if name != SUBSPACE_NPZ}
    if file_format == "npz":
        return replace(model, files=files | {SUBSPACE_NPZ: to_npz(projection)})
    return replace(model, files=files | {SUBSPACE_ONNX: to_onnx(projection, gallery.embeddings.shape[1])})
