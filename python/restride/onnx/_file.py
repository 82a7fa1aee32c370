"""Reading a model, and its weights."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data
from onnx.numpy_helper import to_array

from restride.onnx._node import ModelError, all_graphs, initializers

Source: TypeAlias = str | os.PathLike[str] | onnx.ModelProto


def read_model(source: Source) -> tuple[onnx.ModelProto, set[Path]]:
    """The model, with its functions inlined and its external data loaded, and the files that were read."""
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
    path = None if isinstance(source, onnx.ModelProto) else Path(source)
    files = {_load_data(tensor, path) for tensor in filter(uses_external_data, _tensors_in(model.graph))}
    return model, files | {path} if path else files


def _check_names(graph: onnx.GraphProto) -> None:
    """Protobuf gives bytes for a string that it cannot decode."""
    names = [value.name for value in (*graph.input, *graph.output, *graph.initializer)]
    names += [name for node in graph.node for name in (node.name, node.op_type, node.domain, *node.output)]
    for name in names:
        if isinstance(name, bytes):
            raise ModelError(f"the name {name!r} is not UTF-8; the file may be damaged")


def _tensors_in(outermost: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    for graph in all_graphs(outermost):
        attributes = [attribute for node in graph.node for attribute in node.attribute]
        yield from graph.initializer
        yield from (tensor for attribute in attributes for tensor in (attribute.t, *attribute.tensors))
        for sparse in (*graph.sparse_initializer, *(attribute.sparse_tensor for attribute in attributes)):
            yield from (sparse.values, sparse.indices)


def _load_data(tensor: onnx.TensorProto, model_path: Path | None) -> Path:
    """Returns the file that held it."""
    location = next((entry.value for entry in tensor.external_data if entry.key == "location"), "")
    whereabouts = f"the data of {tensor.name!r} is in the file {location!r}"
    if model_path is None:
        raise ModelError(f"{whereabouts}; pass the model's path, so that it can be found")
    try:
        load_external_data_for_tensor(tensor, str(model_path.parent))
    except TypeError:
        raise ModelError(f"{whereabouts}, and onnx opens only paths that are UTF-8") from None
    except (OSError, ValueError, RuntimeError, onnx.checker.ValidationError) as error:
        raise ModelError(f"{whereabouts}, which cannot be read: {error}") from None
    tensor.data_location = onnx.TensorProto.DEFAULT  # or older versions of onnx look for the file again
    return model_path.parent / location


def initial_values(graph: onnx.GraphProto) -> dict[str, NDArray[Any]]:
    values = {}
    for name, tensor in initializers(graph):
        if name in values:
            raise ModelError(f"there are two initializers named {name!r}")
        try:
            values[name] = to_array(tensor) if isinstance(tensor, onnx.TensorProto) else to_dense(tensor)
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"the initializer {name!r} is damaged: {error}") from None
    return values


def to_dense(sparse: onnx.SparseTensorProto) -> NDArray[Any]:
    values, indices = to_array(sparse.values), to_array(sparse.indices)
    dense = np.zeros(sparse.dims, values.dtype)
    # Indices count through the flat tensor, or are rows of coordinates.
    dense[np.unravel_index(indices, dense.shape) if indices.ndim == 1 else tuple(indices.T)] = values
    return dense
