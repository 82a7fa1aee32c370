"""Imports ONNX models as graphs. It needs the extra `onnx`: `pip install 'restride[onnx]'`."""

import importlib.util

if importlib.util.find_spec("onnx") is None:
    raise ModuleNotFoundError(
        "reading ONNX needs the package onnx: pip install 'restride[onnx]'", name="onnx"
    )

from restride.onnx._importer import KernelMaker, Model, load
from restride.onnx._node import ModelError, Node
from restride.onnx._report import report
from restride.onnx._shapes import TensorType

__all__ = ["KernelMaker", "Model", "ModelError", "Node", "TensorType", "load", "report"]
