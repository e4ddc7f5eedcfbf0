"""The student as an 8-bit ONNX graph, in the quantise-dequantise form that onnxruntime and OpenCV both run."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from onnx import TensorProto
from torch import Tensor, nn
from torch.nn import functional

from facerun.pretrained.graph import Graph
from facetrain.shipped.embedder.student import GAIN, WIDTH, Student
from facetrain.shipped.layers import Residuals

MAX_WEIGHT = 63  # With a full 8 bits, sums overflow on x86 processors that lack VNNI.
CLIPPED_SHARE = 2e-5  # of the activations


class _Value(NamedTuple):
    name: str
    scale: float
    examples: Tensor  # in floating point, which set the scales of what follows


def quantised(student: Student, planes: Tensor) -> bytes:
    """`planes` are a few hundred inputs, as varied as those to come."""
    graph, student = Graph(), deepcopy(student).requires_grad_(False)

    def rounded(name: str, examples: Tensor) -> _Value:
        """A value that cannot be negative gets its ReLU from the clipping."""
        zero = np.uint8(128 * bool(examples.min() < 0))
        scale = float(np.quantile(examples.abs().numpy(), 1 - CLIPPED_SHARE)) / (255 - int(zero))
        levels = graph("QuantizeLinear", name, scale, zero)
        return _Value(graph("DequantizeLinear", levels, scale, zero), scale, examples)

    def convolved(
        x: _Value, weight: Tensor, norm: nn.Module, stride: int, padding: int, gain: float = 1, *, relu: bool
    ) -> _Value:
        factors = norm.weight / (norm.running_var + norm.eps).sqrt()
        weight, bias = gain * weight * factors[:, None, None, None], gain * (norm.bias - norm.running_mean * factors)
        scales = weight.abs().amax((1, 2, 3)).clamp(min=1e-5).numpy() / MAX_WEIGHT
        levels = np.round(weight.numpy() / scales[:, None, None, None]).astype(np.int8)
        sums = np.round(bias.numpy() / (scales * x.scale)).astype(np.int32)
        name = graph(
            "Conv",
            x.name,
            graph("DequantizeLinear", levels, scales, np.zeros(len(scales), np.int8), axis=0),
            graph("DequantizeLinear", sums, scales * x.scale, axis=0),
            kernel_shape=weight.shape[2:],
            strides=[stride] * 2,
            pads=[padding] * 4,
        )
        examples = functional.conv2d(x.examples, weight, bias, stride, padding)
        return rounded(name, examples.relu() if relu else examples)

    x, (*stages, _, linear, norm) = rounded("planes", planes), student.body
    for stage in stages:
        if not isinstance(stage, Residuals):
            x = convolved(x, stage[0].weight, stage[1], stage[0].stride[0], stage[0].padding[0], relu=True)
            continue
        for at in range(0, len(stage.convs), 2):
            inner = convolved(x, stage.convs[at].weight, stage.norms[at], 1, 1, relu=True)
            inner = convolved(inner, stage.convs[at + 1].weight, stage.norms[at + 1], 1, 1, relu=False)
            x = rounded(graph("Add", x.name, inner.name), (x.examples + inner.examples).relu())
    x = convolved(x, linear.weight.view(WIDTH, *x.examples.shape[1:]), norm, 1, 0, GAIN, relu=False)
    graph("Flatten", x.name, output="embedding")
    ends = {"planes": (TensorProto.FLOAT, [1, *planes.shape[1:]])}, {"embedding": (TensorProto.FLOAT, [1, WIDTH])}
    return graph.serialised("distilled", *ends)
