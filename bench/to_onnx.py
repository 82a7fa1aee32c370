"""Records a workload's NumPy calls as an ONNX model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from measure import listed
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from workloads import Array, Function, Shape


class Value:
    """An edge of the graph. NumPy runs alongside, and its `example` gives the shape and type."""

    def __init__(self, graph: Graph, name: str, example: Array) -> None:
        self.graph, self.name, self.example, self.shape = graph, name, example, example.shape

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Value:
        key = key if isinstance(key, tuple) else (key,)
        starts, stops, steps = zip(*map(slice.indices, key, self.shape), strict=True)
        ends = [stop if stop >= 0 else -(2**62) for stop in stops]  # -1 would count from the end
        return self.graph.node("Slice", [self, starts, ends, range(len(key)), steps], self.example[key])

    def along(self, axis: int, *bounds: int | None) -> Value:
        return self[(slice(None),) * axis + (slice(*bounds),)]

    def info(self) -> ValueInfoProto:
        return helper.make_tensor_value_info(
            self.name, helper.np_dtype_to_tensor_dtype(self.example.dtype), self.shape
        )


class Graph:
    """Stands in for the `numpy` module."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def name_of(self, operand: Any) -> str:
        if isinstance(operand, Value):
            return operand.name
        array = operand if isinstance(operand, np.ndarray) else np.array(list(operand), np.int64)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node_with_outputs(
        self, op: str, operands: Sequence[Any], examples: list[Array], **attributes: Any
    ) -> list[Value]:
        values = [Value(self, f"v{len(self.nodes)}_{i}", example) for i, example in enumerate(examples)]
        inputs = [self.name_of(operand) for operand in operands]
        self.nodes.append(helper.make_node(op, inputs, [value.name for value in values], **attributes))
        return values

    def node(self, op: str, operands: Sequence[Any], example: Array, **attributes: Any) -> Value:
        return self.node_with_outputs(op, operands, [example], **attributes)[0]

    def transpose(self, x: Value, axes: Shape) -> Value:
        return self.node("Transpose", [x], x.example.transpose(axes), perm=axes)

    def reshape(self, x: Value, shape: Shape) -> Value:
        return self.node("Reshape", [x, shape], x.example.reshape(shape))

    def broadcast_to(self, x: Value, shape: Shape) -> Value:
        return self.node("Expand", [x, shape], np.broadcast_to(x.example, shape))

    def tile(self, x: Value, repeats: Shape) -> Value:
        return self.node("Tile", [x, repeats], np.tile(x.example, repeats))

    def astype(self, x: Value, dtype: str) -> Value:
        return self.node(
            "Cast", [x], x.example.astype(dtype), to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        )

    def concatenate(self, xs: Sequence[Value], axis: int) -> Value:
        return self.node("Concat", xs, np.concatenate([x.example for x in xs], axis), axis=axis)

    def split(self, x: Value, parts: int, axis: int) -> list[Value]:
        pieces = np.split(x.example, parts, axis)
        return self.node_with_outputs(
            "Split", [x, [piece.shape[axis] for piece in pieces]], pieces, axis=axis
        )

    def flip(self, x: Value, axis: int) -> Value:
        return x.along(axis, None, None, -1)

    def roll(self, x: Value, shifts: Shape, axes: Shape) -> Value:
        for shift, axis in zip(shifts, axes, strict=True):
            x = self.concatenate([x.along(axis, -shift, None), x.along(axis, None, -shift)], axis)
        return x

    def pad(
        self, x: Value, widths: list[tuple[int, int]], mode: str = "constant", constant_values: float = 0
    ) -> Value:
        if mode == "symmetric":  # ONNX has no such mode
            for axis, (before, after) in enumerate(widths):
                head = [x.along(axis, before - 1, None, -1)] if before else []
                tail = [x.along(axis, None, -after - 1, -1)] if after else []
                if head or tail:
                    x = self.concatenate([*head, x, *tail], axis)
            return x
        pads = [before for before, _ in widths] + [after for _, after in widths]
        value = np.array(constant_values, x.example.dtype)
        return self.node("Pad", [x, pads, value], np.pad(x.example, widths), mode=mode)


def to_onnx(fn: Function, inputs: list[Array]) -> bytes:
    """The serialised model, whose inputs are called x0, x1 and so on."""
    graph = Graph()
    sources = [Value(graph, f"x{i}", x) for i, x in enumerate(inputs)]
    results = listed(fn(graph, *sources))
    proto = helper.make_graph(
        graph.nodes, "workload", [x.info() for x in sources], [y.info() for y in results], graph.constants
    )
    return helper.make_model(
        proto, opset_imports=[helper.make_opsetid("", 19)], ir_version=9
    ).SerializeToString()
