"""Sequences and optionals. Their structure is settled during the import, so only their tensors reach a run.

A sequence is a tuple of tensors. An optional is its content, or None.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import restride as rs
from restride.onnx._node import ModelError
from restride.onnx._operands import Operands, Tensor

_MAX_PARTS = 1 << 16


def named_tensors(name: str, item: Tensor) -> Iterator[tuple[str, Tensor]]:
    """A tensor, or those in a container."""
    if isinstance(item, tuple):
        yield from ((f"{name}[{position}]", tensor) for position, tensor in enumerate(item))
    elif item is not None:
        yield name, item


def _sequence(node: Operands) -> tuple[Tensor, ...]:
    if not isinstance(node.first, tuple):
        raise ModelError("its first input is no sequence")
    return node.first


def _position(node: Operands, place: int, highest: int) -> int:
    """By default the highest."""
    length = len(_sequence(node))
    position = highest if node.array("position", place) is None else node.ints("position", place)[0]
    if not -length <= position <= highest:
        raise ModelError(f"position {position} is out of bounds for a sequence of {length} tensors")
    return position + length if position < 0 else position


def _at(node: Operands) -> Tensor:
    sequence = _sequence(node)
    return sequence[_position(node, 1, len(sequence) - 1)]


def _insert(node: Operands) -> Tensor:
    sequence = _sequence(node)
    position = _position(node, 2, len(sequence))
    return (*sequence[:position], node.tensor(1), *sequence[position:])


def _erase(node: Operands) -> Tensor:
    sequence = _sequence(node)
    position = _position(node, 1, len(sequence) - 1)
    return sequence[:position] + sequence[position + 1 :]


def _split(node: Operands) -> Tensor:
    axis = normalize_axis_index(node.attribute("axis", 0), node.data.ndim)
    split = node.array("split", 1)
    if split is not None and split.ndim:
        return tuple(rs.split(node.data, axis=axis, sizes=node.sizes("split", 1)))
    if (chunk := 1 if split is None else int(split)) < 1:
        raise ModelError(f"'split' is {chunk}, but must be positive")
    starts = range(0, node.data.shape[axis], chunk)
    if len(starts) > _MAX_PARTS:
        raise ModelError(f"it makes {len(starts):,} parts; the most is {_MAX_PARTS:,}")
    parts = rs.split(node.data, list(starts[1:]), axis) if starts else []
    keeps_axis = split is not None or node.attribute("keepdims", 1)
    return tuple(part if keeps_axis else rs.squeeze(part, axis) for part in parts)


def _concat(node: Operands) -> Tensor:
    join = rs.stack if node.attribute("new_axis", 0) else rs.concatenate
    return join(list(_sequence(node)), node.ints("axis")[0])


def _content(node: Operands) -> Tensor:
    if node.first is None:
        raise ModelError("the optional is empty")
    return node.first


#: These two move elements. The others only hand tensors on.
SEQUENCE_MOVES: dict[str, Callable[[Operands], Tensor]] = {
    "ConcatFromSequence": _concat,
    "SplitToSequence": _split,
}
HANDOVERS: dict[str, Callable[[Operands], Tensor]] = {
    "Identity": lambda node: node.first,
    "Optional": lambda node: node.first,
    "OptionalGetElement": _content,
    "OptionalHasElement": lambda node: np.array(node.first is not None),
    "SequenceAt": _at,
    "SequenceConstruct": lambda node: tuple(map(node.tensor, range(len(node.inputs)))),
    "SequenceEmpty": lambda _: (),
    "SequenceErase": _erase,
    "SequenceInsert": _insert,
    "SequenceLength": lambda node: np.array(len(_sequence(node)), np.int64),
}
