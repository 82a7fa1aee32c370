"""The type and shape of each tensor that no move gives: from the model, the user and ONNX's inference."""

from __future__ import annotations

import itertools
import operator
from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from restride.onnx._node import ModelError, all_graphs

#: An extent for each symbol, and a whole shape for each tensor.
GivenShapes = Mapping[str, int | Sequence[int]]


@dataclass(frozen=True)
class TensorType:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def to_proto(self) -> onnx.TypeProto:
        return onnx.helper.make_tensor_type_proto(
            onnx.helper.np_dtype_to_tensor_dtype(self.dtype), self.shape
        )

    def fits(self, proto: onnx.TypeProto) -> bool:
        """Whether it agrees with as much as `proto` says."""
        return _dtype_of(proto, self.dtype) == self.dtype and _fits(self.shape, proto)


class UnresolvedError(ModelError):
    """Nothing says what the type or the shape of a tensor is."""


class Shapes:
    def __init__(self, graph: onnx.GraphProto, given: GivenShapes) -> None:
        self._declared: MutableMapping[str, onnx.TypeProto] = _declarations(graph)
        self._sequences: dict[str, list[str]] = {}
        inputs = [name for value in graph.input for name in self._declare_input(value, given)]
        graphs = list(all_graphs(graph))
        types = [
            *self._declared.values(),
            *(each for inner in graphs[1:] for each in _declarations(inner).values()),
        ]
        symbols = {dim.dim_param for declared in types for dim in _dims(declared) or ()} - {""}
        tensors = {*self._declared, *(name for each in graphs for node in each.node for name in node.output)}
        self._extents: dict[str, int] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        for name, value in given.items():
            try:
                shape = tuple(map(operator.index, np.atleast_1d(value)))
            except TypeError:
                raise TypeError(f"load: the shape of {name!r} must be integers, not {value!r}") from None
            if any(extent < 0 for extent in shape):
                raise ModelError(f"the shape given for {name!r} has a negative extent")
            if name in symbols and len(shape) == 1:
                self._extents[name] = shape[0]
            elif name in tensors:
                self._shapes[name] = shape
            elif name in symbols:
                raise ModelError(f"{name!r} is one extent, but {shape} is given for it")
            else:
                raise ModelError(
                    f"a shape is given for {name!r}, which the model does not have; its symbolic extents are"
                    f" {sorted(symbols)} and its inputs {[value.name for value in graph.input][:8]}"
                )
        for name in filter(self._shapes.__contains__, inputs):
            self._check_given(name, self._shapes[name])
        # The tensors of a sequence share a declaration, and need not share its symbolic extents.
        for value in graph.input:
            if value.name in self._shapes:
                self._learn_extents(value.name, self._shapes[value.name])

    def _declare_input(self, value: onnx.ValueInfoProto, given: GivenShapes) -> list[str]:
        """Returns its tensors. An optional is there, and a sequence is as long as the user's shapes say."""
        declared = value.type.optional_type.elem_type if value.type.HasField("optional_type") else value.type
        self._declared[value.name] = declared
        if not declared.HasField("sequence_type"):
            return [value.name]
        names = (f"{value.name}[{position}]" for position in itertools.count())
        elements = self._sequences[value.name] = list(itertools.takewhile(given.__contains__, names))
        self._declared.update(dict.fromkeys(elements, declared.sequence_type.elem_type))
        return elements

    def _learn_extents(self, name: str, shape: tuple[int, ...]) -> None:
        for dim, extent in zip(_dims(self._declared[name]) or (), shape, strict=False):
            if dim.dim_param and self._extents.setdefault(dim.dim_param, extent) != extent:
                known = self._extents[dim.dim_param]
                raise ModelError(f"{shape} is given for {name!r}, but {dim.dim_param!r} is {known}")

    def _check_given(self, name: str, shape: tuple[int, ...]) -> None:
        if not _fits(shape, self._declared[name]):
            raise ModelError(
                f"{shape} is given for {name!r}, but the model has {_text(self._declared[name])}"
            )

    @contextmanager
    def inside(self, branch: onnx.GraphProto) -> Iterator[None]:
        outer, self._declared = self._declared, ChainMap(_declarations(branch), self._declared)
        try:
            yield
        finally:
            self._declared = outer

    def elements_of(self, name: str) -> list[str] | None:
        """The names of an input's tensors, if it is a sequence."""
        if self._sequences.get(name) == []:
            raise UnresolvedError(
                f"the input {name!r} is a sequence; pass --shape '{name}[0]=N,N,...' and so on"
            )
        return self._sequences.get(name)

    def of_input(self, name: str) -> TensorType:
        return self._resolve(name, f"the input {name!r}", onnx.TypeProto())

    def of_result(self, name: str, inferred: Mapping[str, onnx.TypeProto]) -> TensorType:
        return self._resolve(name, f"its output {name!r}", inferred.get(name, onnx.TypeProto()))

    def check_output(self, name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        declared = self._declared.get(name, onnx.TypeProto())
        if (expected := _dtype_of(declared, dtype)) != dtype:
            raise ModelError(f"the output {name!r} has type {dtype}, but the model declares {expected}")
        if name not in self._shapes and not _fits(shape, declared):
            raise ModelError(
                f"the output {name!r} has shape {shape}, but the model declares {_text(declared)};"
                f" if the declaration is stale, pass --shape {name}={','.join(map(str, shape))}"
            )

    def _resolve(self, name: str, subject: str, inferred: onnx.TypeProto) -> TensorType:
        """Inference comes first, then the user, then the model's declaration."""
        declared = self._declared.get(name, onnx.TypeProto())
        kind = inferred.WhichOneof("value") or declared.WhichOneof("value") or "tensor_type"
        if kind != "tensor_type":
            raise ModelError(f"{subject} is of {kind.replace('_', ' ')}, and only tensors can be planned")
        element = inferred.tensor_type.elem_type or declared.tensor_type.elem_type
        if element == onnx.TensorProto.STRING:
            raise ModelError(f"{subject} holds strings, which have no fixed size")
        if element not in onnx.helper.get_all_tensor_dtypes():
            raise UnresolvedError(f"the element type of {subject} is unknown; declare it in the model")

        given = self._shapes.get(name)
        if given is not None and not _fits(given, inferred):
            raise ModelError(f"{given} is given for {subject}, which has {_text(inferred)}")
        for shape in (self._shape_of(inferred), given, self._shape_of(declared)):
            if shape is not None and _fits(shape, inferred):
                return TensorType(onnx.helper.tensor_dtype_to_np_dtype(element), shape)
        symbols = [
            dim.dim_param for dim in _dims(declared) or () if dim.dim_param not in ("", *self._extents)
        ]
        options = " ".join(f"--shape {symbol}=N" for symbol in dict.fromkeys(symbols))
        raise UnresolvedError(
            f"{subject} has an unresolved extent in {_text(declared if _dims(declared) else inferred)};"
            f" pass {options or f'--shape {name}=N,N,...'}"
        )

    def _shape_of(self, proto: onnx.TypeProto) -> tuple[int, ...] | None:
        if (dims := _dims(proto)) is None:
            return None
        shape = tuple(
            dim.dim_value if _is_fixed(dim) else self._extents.get(dim.dim_param, -1) for dim in dims
        )
        return None if -1 in shape else shape


def _declarations(graph: onnx.GraphProto) -> dict[str, onnx.TypeProto]:
    return {value.name: value.type for value in (*graph.value_info, *graph.output)}


def _dtype_of(proto: onnx.TypeProto, default: np.dtype[Any]) -> np.dtype[Any]:
    element = proto.tensor_type.elem_type
    is_known = element in onnx.helper.get_all_tensor_dtypes() and element != onnx.TensorProto.STRING
    return onnx.helper.tensor_dtype_to_np_dtype(element) if is_known else default


def _dims(proto: onnx.TypeProto) -> Sequence[onnx.TensorShapeProto.Dimension] | None:
    return proto.tensor_type.shape.dim if proto.tensor_type.HasField("shape") else None


def _is_fixed(dim: onnx.TensorShapeProto.Dimension) -> bool:
    return bool(dim.HasField("dim_value") and dim.dim_value >= 0)  # some exporters write -1 for "any"


def _fits(shape: tuple[int, ...], proto: onnx.TypeProto) -> bool:
    if (dims := _dims(proto)) is None:
        return True
    return len(dims) == len(shape) and all(
        not _is_fixed(dim) or dim.dim_value == extent for dim, extent in zip(dims, shape, strict=True)
    )


def _text(proto: onnx.TypeProto) -> str:
    if (dims := _dims(proto)) is None:
        return "a shape of unknown rank"
    return (
        f"shape ({', '.join(str(dim.dim_value) if _is_fixed(dim) else dim.dim_param or '?' for dim in dims)})"
    )
