"""Building an ONNX graph node by node."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 13, 8  # onnx's own defaults are newer than onnxruntime and OpenCV accept.
Ends = Mapping[str, tuple[int, Sequence[int | str]]]  # the type and shape of each input or output


class Graph:
    """Calling it adds a node and returns its output's name. Arrays among the inputs become constants."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, [self._named(value) for value in inputs], [output], **attributes))
        return output

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype({"f": np.float32, "U": object}.get(array.dtype.kind, array.dtype))
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def total(self, values: str) -> str:
        return self("ReduceSum", values, [-1], keepdims=0)

    def unit(self, rows: str) -> str:
        return self("Div", rows, self("Max", self("ReduceL2", rows, axes=[-1]), 1e-12))

    def serialised(self, name: str, inputs: Ends, outputs: Ends, metadata: Mapping[str, str] | None = None) -> bytes:
        ends = ([helper.make_tensor_value_info(end, *form) for end, form in one.items()] for one in (inputs, outputs))
        model = helper.make_model(
            helper.make_graph(self._nodes, name, next(ends), next(ends), self._constants),
            producer_name="facetrain",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
        helper.set_model_props(model, dict(metadata or {}))
        onnx.checker.check_model(model, full_check=True)
        return model.SerializeToString()
