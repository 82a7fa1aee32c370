"""Nodes whose results are known before a run. In an export, most nodes are such arithmetic on shapes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator

from restride.onnx._file import to_dense
from restride.onnx._inference import INFERENCE_ERRORS, infer
from restride.onnx._node import Node, subgraphs
from restride.onnx._operands import Tensor, is_constant
from restride.onnx._shapes import TensorType

_RANDOM = frozenset(
    "Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike".split()
)
# ONNX's evaluator knows only the meaning that these have had from that version on.
_EVALUATED_FROM = {"Hardmax": 13, "LogSoftmax": 13, "Softmax": 13, "Resize": 11, "RoiAlign": 16}
_BLIND_TO_ELEMENTS = frozenset({"Shape", "Size"})


def fold(node: Node, tensors: Mapping[str, Tensor]) -> list[NDArray[Any]] | None:
    """The outputs of `node`, or None if it has to run."""
    if node.op == "Constant" and (sparse := node.attribute("sparse_value")) is not None:
        return [to_dense(sparse)]
    inputs = {name: tensors[name] for name in node.inputs}
    if node.op in _BLIND_TO_ELEMENTS:
        inputs = {name: np.broadcast_to(False, tensor.shape) for name, tensor in inputs.items()}
    if not all(map(is_constant, inputs.values())) or not _can_evaluate(node):
        return None
    try:
        with np.errstate(all="ignore"):
            results = ReferenceEvaluator(node.proto, opsets=dict(node.opsets)).run(list(node.outputs), inputs)
    except Exception:  # As a kernel, the node is either someone else's or gets a better error.
        return None
    if not all(isinstance(result, np.ndarray | np.generic) for result in results):
        return None
    arrays = [np.asarray(result) for result in results]
    return arrays if node.op == "Constant" or _agree_with_inference(node, tensors, arrays) else None


def _agree_with_inference(node: Node, tensors: Mapping[str, Tensor], results: list[NDArray[Any]]) -> bool:
    """The evaluator widens some integer results, and gives some pools the wrong shape."""
    try:
        inferred = infer(node, tensors)
    except INFERENCE_ERRORS:
        return True
    return all(
        name not in inferred or TensorType(result.dtype, result.shape).fits(inferred[name])
        for name, result in zip(node.outputs, results, strict=True)
    )


def _can_evaluate(node: Node) -> bool:
    if node.op in _RANDOM or any(subgraphs(node.proto)):
        return False
    # Before version 7, an operand could be broadcast from any axis on, which the evaluator ignores.
    broadcasts_from_axis = node.attribute("broadcast") and node.attribute("axis") is not None
    return not broadcasts_from_axis and node.opset >= _EVALUATED_FROM.get(node.op, 1)
