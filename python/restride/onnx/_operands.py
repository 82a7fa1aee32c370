"""What a movement node works on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

import restride as rs
from restride import _core
from restride.onnx._node import ModelError, Node

#: An array if the tensor is constant, and otherwise a value of the graph. See also `_containers`.
Tensor = Any

_MAX_IRREGULAR_INDICES = 1 << 18  # a plan takes some 750 bytes for each


def is_container(item: Tensor) -> bool:
    return item is None or isinstance(item, tuple)


def is_constant(tensor: Tensor) -> bool:
    return not isinstance(tensor, _core.Lazy)


class NotAMove(Exception):
    """Says why a movement node must stay a kernel."""


def take(data: Tensor, indices: NDArray[Any], axis: int) -> Tensor:
    if np.count_nonzero(np.diff(indices.ravel(), 2)) > _MAX_IRREGULAR_INDICES:
        raise NotAMove(f"more than {_MAX_IRREGULAR_INDICES:,} of its indices are irregular")
    return rs.take(data, indices, axis)


class Operands:
    """Finds each parameter wherever the node's operator set keeps it: in an attribute, or in an input."""

    def __init__(self, node: Node, tensors: Mapping[str, Tensor]) -> None:
        self.node = node
        self.attribute = node.attribute
        self.inputs = [tensors[name] if name else None for name in node.proto.input]
        #: A tensor or a container.
        self.first = self.inputs[0] if self.inputs else None

    @property
    def data(self) -> Tensor:
        return self.tensor(0)

    def tensor(self, position: int) -> Tensor:
        if position >= len(self.inputs) or is_container(self.inputs[position]):
            raise ModelError(f"it has no tensor as input {position}")
        return self.inputs[position]

    def choice(self, name: str, *allowed: str) -> Any:
        """By default the first."""
        if (value := self.attribute(name, allowed[0])) not in allowed:
            raise ModelError(f"{name!r} is {value!r}, not one of {', '.join(allowed)}")
        return value

    def array(self, name: str, position: int | None = None) -> NDArray[Any] | None:
        if (attribute := self.attribute(name)) is not None:
            return np.asarray(attribute)
        if position is None or position >= len(self.inputs) or self.inputs[position] is None:
            return None
        if not is_constant(self.tensor(position)):
            raise NotAMove(f"its input {name!r} is computed at run time")
        return np.asarray(self.tensor(position))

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

    def sizes(self, name: str, position: int, count: int | None = None) -> list[int]:
        sizes = self.ints(name, position, count)
        if min(sizes, default=0) < 0:
            raise ModelError(f"{name!r} is {sizes}, which has a negative size")
        return sizes

    def axes(self, position: int | None = None, default_count: int | None = None) -> tuple[int, ...]:
        """Distinct axes of the data, none of them negative. By default they are the leading ones."""
        axes = self.optional_ints("axes", position)
        if axes is None:
            axes = list(range(self.data.ndim if default_count is None else default_count))
        return normalize_axis_tuple(axes, self.data.ndim, "axes")
