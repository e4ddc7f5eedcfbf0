"""Reading dlib's face ResNet from its .dat file and writing it as ONNX."""

import re
from collections.abc import Iterator

import numpy as np
from onnx import TensorProto

from facerun.core.arrays import Floats
from facerun.pretrained.graph import Graph

# Channels of each residual block, and whether it halves the image.
_BLOCKS = (
    *[(32, False)] * 3,
    (64, True),
    *[(64, False)] * 3,
    (128, True),
    *[(128, False)] * 2,
    (256, True),
    *[(256, False)] * 2,
    (256, True),
)
# A layer with weights starts with its name, after the name's length.
_LAYER = re.compile(rb"\x01\x05con_4|\x01\x07affine_|\x01\x04fc_2")


def _weights(data: bytes) -> Iterator[Floats]:
    """Yield each layer's parameters, from the input up. An integer is a byte count, then little-endian bytes."""
    place = 0

    def integer() -> int:
        nonlocal place
        start, place = place + 1, place + 1 + (data[place] & 0x0F)
        return int.from_bytes(data[start:place], "little")

    while layer := _LAYER.search(data, place):
        place = layer.end()
        if layer.group().endswith(b"fc_2"):
            integer(), integer()  # its numbers of outputs and inputs
        _version, *shape = (integer() for _ in range(5))
        values = np.frombuffer(data, "<f4", int(np.prod(shape)), place)
        place += values.nbytes
        yield values


def resnet_to_onnx(data: bytes, chip_side: int) -> bytes:
    """`data` must be that very file, which the caller checks."""
    weights, node = _weights(data), Graph()

    def convolution(x: str, inputs: int, outputs: int, kernel: int, stride: int) -> str:
        """Each convolution is followed by a scale and a shift, which fold into it."""
        values, (scale, shift) = next(weights), next(weights).reshape(2, outputs)
        filters = values[:-outputs].reshape(outputs, inputs, kernel, kernel) * scale[:, None, None, None]
        pads = [kernel // 2 if stride == 1 else 0] * 4
        bias = values[-outputs:] * scale + shift
        return node("Conv", x, filters, bias, kernel_shape=[kernel] * 2, strides=[stride] * 2, pads=pads)

    def padded(x: str, channels: int, pixels: int) -> str:
        return node("Pad", x, np.array([0, 0, 0, 0, 0, channels, pixels, pixels])) if channels or pixels else x

    x = node("MaxPool", node("Relu", convolution("chip", 3, 32, 7, 2)), kernel_shape=[3, 3], strides=[2, 2])
    channels, side = 32, 35
    for width, halves in _BLOCKS:
        y = convolution(node("Relu", convolution(x, channels, width, 3, 1 + halves)), width, width, 3, 1)
        if halves:
            # dlib adds tensors of unequal size as if the smaller were padded with zeros.
            x = padded(node("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]), width - channels, 0)
            y, side = padded(y, 0, side // 2 - (side - 1) // 2), side // 2
        x, channels = node("Relu", node("Add", x, y)), width
    output = node("MatMul", node("Flatten", node("GlobalAveragePool", x)), next(weights).reshape(channels, 128))
    ends = {"chip": (TensorProto.FLOAT, [1, 3, chip_side, chip_side])}, {output: (TensorProto.FLOAT, [1, 128])}
    return node.serialised("dlib_face_recognition_resnet_model_v1", *ends)
