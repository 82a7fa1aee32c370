"""ONNX's movement operators as restride's operations, which take arrays and values of a graph alike."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import restride as rs
from restride.onnx._containers import HANDOVERS, SEQUENCE_MOVES
from restride.onnx._node import ModelError
from restride.onnx._operands import Operands, Tensor, take
from restride.onnx._resize import resize


def _slice(node: Operands) -> Tensor:
    count = len(node.ints("starts", 1))
    axes = node.axes(3, count)
    steps = node.ints("steps", 4, len(axes)) if node.optional_ints("steps", 4) else [1] * len(axes)
    shape = node.data.shape
    offsets, sizes, strides = [0] * len(shape), list(shape), [1] * len(shape)
    bounds = node.ints("starts", 1, len(axes)), node.ints("ends", 2, len(axes))
    for axis, start, end, step in zip(axes, *bounds, steps, strict=True):
        if step == 0:
            raise ModelError(f"its step along axis {axis} is 0")
        extent = shape[axis]
        start, end = (bound + extent if bound < 0 else bound for bound in (start, end))
        # Unlike Python's, a backward slice that starts before the first element starts at it.
        last, before_first = (extent, 0) if step > 0 else (extent - 1, -1)
        picked = range(min(max(start, 0), last), min(max(end, before_first), last), step)
        sizes[axis] = len(picked)
        if picked:
            offsets[axis], strides[axis] = picked.start, step if len(picked) > 1 else 1
    return rs.slice(node.data, offsets, sizes, strides)


def _split(node: Operands) -> list[Tensor]:
    axis = normalize_axis_index(node.attribute("axis", 0), node.data.ndim)
    count = len(node.node.proto.output)
    if node.optional_ints("split", 1):
        return rs.split(node.data, axis=axis, sizes=node.sizes("split", 1, count))
    if node.attribute("num_outputs") is None:
        return rs.split(node.data, count, axis)
    if node.attribute("num_outputs") != count:
        raise ModelError(f"'num_outputs' is {node.attribute('num_outputs')}, but it has {count} outputs")
    chunk = -(-node.data.shape[axis] // count)
    return rs.split(node.data, [chunk * part for part in range(1, count)], axis)


def _concat(node: Operands) -> Tensor:
    # Only the first version has a default axis.
    axis = node.attribute("axis", 1) if node.node.opset < 4 else node.ints("axis")[0]
    return rs.concatenate(list(map(node.tensor, range(len(node.inputs)))), axis)


def _pad(node: Operands) -> Tensor:
    axes = node.axes(3)
    pads = node.ints("paddings" if node.node.opset < 2 else "pads", 1, 2 * len(axes))
    widths = {axis: (pads[i], pads[i + len(axes)]) for i, axis in enumerate(axes)}
    mode = node.choice("mode", "constant", "reflect", "edge", "wrap")
    if mode != "constant":
        return rs.pad(node.data, widths, mode)

    value = node.array("value" if node.node.opset < 11 else "constant_value", 2)
    fill = value.flat[0] if value is not None and value.size else np.zeros((), node.data.dtype)[()]
    if all(-sum(min(width, 0) for width in pair) <= node.data.shape[axis] for axis, pair in widths.items()):
        return rs.pad(node.data, widths, constant_values=fill)
    # One side crops into what the other side pads.
    grown = {axis: (max(before, 0), max(after, 0)) for axis, (before, after) in widths.items()}
    cut = {axis: (min(before, 0), min(after, 0)) for axis, (before, after) in widths.items()}
    return rs.pad(rs.pad(node.data, grown, constant_values=fill), cut)


def _center_crop_pad(node: Operands) -> Tensor:
    axes = node.axes()
    widths = {}
    for axis, extent in zip(axes, node.sizes("shape", 1, len(axes)), strict=True):
        growth = extent - node.data.shape[axis]
        before = growth // 2 if growth >= 0 else -(-growth // 2)
        widths[axis] = (before, growth - before)
    return rs.pad(node.data, widths)


def _reshape(node: Operands) -> Tensor:
    shape = node.ints("shape", 1)
    if not node.attribute("allowzero", 0):
        if 0 in shape[node.data.ndim :]:
            raise ModelError(f"shape {shape} copies an extent that {node.data.shape} does not have")
        shape = [extent or node.data.shape[axis] for axis, extent in enumerate(shape)]
    return rs.reshape(node.data, shape)


def _flatten(node: Operands) -> Tensor:
    shape, axis = node.data.shape, node.attribute("axis", 1)
    if abs(axis) > len(shape):
        raise ModelError(f"axis {axis} is out of bounds for shape {shape}")
    return rs.reshape(node.data, (math.prod(shape[:axis]), math.prod(shape[axis:])))


def _squeeze(node: Operands) -> Tensor:
    # An empty input names no axis, but an empty attribute counts as none given.
    axes = node.optional_ints("axes", 1)
    return rs.squeeze(node.data, axes if node.node.opset >= 13 else axes or None)


def _expand(node: Operands) -> Tensor:
    return rs.broadcast_to(node.data, np.broadcast_shapes(node.data.shape, node.ints("shape", 1)))


def _tile(node: Operands) -> Tensor:
    if node.node.opset >= 6:
        return rs.tile(node.data, node.sizes("repeats", 1, node.data.ndim))
    repeats = [1] * node.data.ndim
    repeats[normalize_axis_index(node.ints("axis", 2, 1)[0], node.data.ndim)] = node.ints("tiles", 1, 1)[0]
    return rs.tile(node.data, repeats)


def _gather(node: Operands) -> Tensor:
    indices = node.array("indices", 1)
    if indices is None:
        raise ModelError("it has no 'indices'")
    return take(node.data, indices, node.attribute("axis", 0))


def _by_blocks(operation: Callable[..., Tensor]) -> Callable[[Operands], Tensor]:
    return lambda node: operation(node.data, node.ints("blocksize")[0], node.choice("mode", "DCR", "CRD"))


#: Each returns the output, or a list of them, or raises `NotAMove`.
MOVES: dict[str, Callable[[Operands], Tensor]] = {
    "CenterCropPad": _center_crop_pad,
    "Concat": _concat,
    "DepthToSpace": _by_blocks(rs.depth_to_space),
    "Expand": _expand,
    "Flatten": _flatten,
    "Gather": _gather,
    "Pad": _pad,
    "Reshape": _reshape,
    "Resize": resize,
    "Slice": _slice,
    "SpaceToDepth": _by_blocks(rs.space_to_depth),
    "Split": _split,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": lambda node: rs.transpose(node.data, node.optional_ints("perm")),
    "Unsqueeze": lambda node: rs.expand_dims(node.data, node.ints("axes", 1)),
    "Upsample": resize,
    **SEQUENCE_MOVES,
    **HANDOVERS,
}

#: The moves that keep the order of the elements, and that no engine copies for.
RESHAPES = frozenset({"Flatten", "Reshape", "Squeeze", "Unsqueeze", *HANDOVERS})
