"""What a movement node works on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from restride import _core
from restride.onnx._node import ModelError, Node

#: An array if the tensor is constant, and otherwise a value of the graph.
Tensor = Any


def is_constant(tensor: Tensor) -> bool:
    return not isinstance(tensor, _core.Lazy)


class NotAMove(Exception):
    """Says why a movement node must stay a kernel."""


class Operands:
    """Finds each parameter wherever the node's operator set keeps it: in an attribute, or in an input."""

    def __init__(self, node: Node, tensors: Mapping[str, Tensor]) -> None:
        self.node = node
        self.attribute = node.attribute
        self.inputs = [tensors[name] if name else None for name in node.proto.input]
        if not self.inputs or self.inputs[0] is None:
            raise ModelError("it has no input")
        self.data = self.inputs[0]

    def array(self, name: str, position: int | None = None) -> np.ndarray[Any, Any] | None:
        if (attribute := self.attribute(name)) is not None:
            return np.asarray(attribute)
        if position is None or position >= len(self.inputs):
            return None
        if not is_constant(self.inputs[position]):
            raise NotAMove(f"its input {name!r} is computed at run time")
        return self.inputs[position]

    def optional_ints(self, name: str, position: int | None = None) -> list[int] | None:
        array = self.array(name, position)
        return None if array is None else [int(item) for item in array.flat]

    def ints(self, name: str, position: int | None = None, count: int | None = None) -> list[int]:
        values = self.optional_ints(name, position)
        if values is None:
            raise ModelError(f"it has no {name!r}")
        if count is not None and len(values) != count:
            raise ModelError(f"{name!r} is {values}, but shape {self.data.shape} needs {count} values here")
        return values

    def axes(self, position: int | None = None, default_count: int | None = None) -> tuple[int, ...]:
        """Distinct axes of the data, none of them negative. By default they are the leading ones."""
        axes = self.optional_ints("axes", position)
        if axes is None:
            axes = list(range(self.data.ndim if default_count is None else default_count))
        return normalize_axis_tuple(axes, self.data.ndim, "axes")
