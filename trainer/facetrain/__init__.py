"""The desktop side of facerun: training, evaluation and export."""

import os

# skl2onnx may import onnxruntime, which otherwise reports to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
