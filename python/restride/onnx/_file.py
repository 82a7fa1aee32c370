"""Reading a model, and its weights."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data
from onnx.numpy_helper import to_array

from restride.onnx._node import ModelError, initializers, subgraphs

Source: TypeAlias = str | os.PathLike[str] | onnx.ModelProto


def read_model(source: Source) -> onnx.ModelProto:
    """The model, with its functions inlined and its external data loaded."""
    if isinstance(source, onnx.ModelProto):
        model = source
    else:
        try:
            model = onnx.ModelProto.FromString(Path(source).read_bytes())
        except DecodeError:
            raise ModelError("the file is not an ONNX model, or is truncated") from None
    # Protobuf takes an empty file, and one that is cut between two fields.
    if not model.HasField("graph") or not model.ir_version:
        raise ModelError("the file is not an ONNX model, or is truncated: it has no graph or no IR version")
    if not model.opset_import and model.ir_version >= 3:
        raise ModelError("the model imports no operator set; the file may be truncated")
    if model.functions:
        try:
            model = onnx.inliner.inline_local_functions(model)
        except (RuntimeError, onnx.checker.ValidationError) as error:
            raise ModelError(f"the model's functions cannot be inlined: {error}") from None
    _check_names(model.graph)
    _load_external_data(model.graph, None if isinstance(source, onnx.ModelProto) else Path(source).parent)
    return model


def _check_names(graph: onnx.GraphProto) -> None:
    """Protobuf gives bytes for a string that it cannot decode."""
    names = [value.name for value in (*graph.input, *graph.output, *graph.initializer)]
    names += [name for node in graph.node for name in (node.name, node.op_type, node.domain, *node.output)]
    for name in names:
        if isinstance(name, bytes):
            raise ModelError(f"the name {name!r} is not UTF-8; the file may be damaged")


def _load_external_data(graph: onnx.GraphProto, folder: Path | None) -> None:
    tensors = [*graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)]
    tensors += [part for sparse in graph.sparse_initializer for part in (sparse.values, sparse.indices)]
    for tensor in filter(uses_external_data, tensors):
        location = next((entry.value for entry in tensor.external_data if entry.key == "location"), "")
        whereabouts = f"the data of {tensor.name!r} is in the file {location!r}"
        if folder is None:
            raise ModelError(f"{whereabouts}; pass the model's path, so that it can be found")
        try:
            load_external_data_for_tensor(tensor, str(folder))
        except TypeError:
            raise ModelError(f"{whereabouts}, and onnx opens only paths that are UTF-8") from None
        except (OSError, ValueError, RuntimeError, onnx.checker.ValidationError) as error:
            raise ModelError(f"{whereabouts}, which cannot be read: {error}") from None
        tensor.data_location = onnx.TensorProto.DEFAULT  # or older versions of onnx look for the file again
    for node in graph.node:
        for subgraph in subgraphs(node):
            _load_external_data(subgraph, folder)


def initial_values(graph: onnx.GraphProto) -> dict[str, NDArray[Any]]:
    values = {}
    for name, tensor in initializers(graph):
        if name in values:
            raise ModelError(f"there are two initializers named {name!r}")
        try:
            values[name] = to_array(tensor) if isinstance(tensor, onnx.TensorProto) else _to_dense(tensor)
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"the initializer {name!r} is damaged: {error}") from None
    return values


def _to_dense(sparse: onnx.SparseTensorProto) -> NDArray[Any]:
    values, indices = to_array(sparse.values), to_array(sparse.indices)
    dense = np.zeros(sparse.dims, values.dtype)
    # Indices count through the flat tensor, or are rows of coordinates.
    dense[np.unravel_index(indices, dense.shape) if indices.ndim == 1 else tuple(indices.T)] = values
    return dense
