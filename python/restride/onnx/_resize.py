"""Resize and Upsample, which are moves if they take the nearest element.

Coordinates are fractions, since with floats the rounding error would decide each tie.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import restride as rs
from restride.onnx._node import ModelError
from restride.onnx._operands import NotAMove, Operands, Tensor, take

_HALF = Fraction(1, 2)
_MAX_SIZE = 1 << 24  # of an axis, whose table of sources is made whole


class _Axis(NamedTuple):
    extent: int
    size: int
    scale: Fraction
    #: The part that is resized, as shares of the axis.
    start: Fraction = Fraction(0)
    end: Fraction = Fraction(1)


class _Line(NamedTuple):
    """The input's coordinate for each index of the output."""

    slope: Fraction
    offset: Fraction

    def floor(self, count: int, shift: Fraction | int = 0) -> NDArray[np.int64]:
        offset = self.offset + shift
        unit = math.lcm(self.slope.denominator, offset.denominator)
        step, first = int(self.slope * unit), int(offset * unit)
        fits = max(abs(step) * (count + 1) + abs(first), unit) < 2**63
        floors = (np.arange(count, dtype=np.int64 if fits else object) * step + first) // unit
        return np.asarray(floors.clip(-(2**62), 2**62), np.int64)

    def ceil(self, count: int, shift: Fraction | int = 0) -> NDArray[np.int64]:
        return -_Line(-self.slope, -self.offset).floor(count, -shift)


def resize(node: Operands) -> Tensor:
    if (mode := node.attribute("mode", "nearest")) != "nearest":
        raise NotAMove(f"it interpolates (mode {mode!r})")
    result, borders = node.data, {}
    for position, axis in _axes(node).items():
        if axis == _Axis(axis.extent, axis.extent, Fraction(1)):
            continue
        if axis.size > _MAX_SIZE:
            raise NotAMove(f"it gives axis {position} more than {_MAX_SIZE:,} elements")
        if axis.size and not axis.extent:
            raise ModelError(f"axis {position} is empty, and cannot become {axis.size} elements")
        line = _line(node, axis) if axis.size else _Line(Fraction(0), Fraction(0))
        sources = _nearest(node, line, axis).clip(0, axis.extent - 1)
        if _transformation(node) == "tf_crop_and_resize":
            is_inside = (line.floor(axis.size) >= 0) & (line.ceil(axis.size) < axis.extent)
            sources, before = sources[is_inside], int(is_inside.argmax()) if axis.size else 0
            borders[position] = (before, axis.size - before - len(sources))
        result = _pick(result, sources, position)
    if not any(map(any, borders.values())):
        return result
    outside = np.array(node.attribute("extrapolation_value", 0.0)).astype(node.data.dtype)
    return rs.pad(result, borders, constant_values=outside[()])


def _pick(data: Tensor, sources: NDArray[np.int64], axis: int) -> Tensor:
    """A table that repeats itself is stated once, so that the plan does not grow with the axis."""
    extent, size = data.shape[axis], len(sources)
    periods = math.gcd(extent, size)
    if size == 0 or periods == 1:
        return take(data, sources, axis)
    within = sources.reshape(periods, -1) - np.arange(0, extent, extent // periods)[:, None]
    if (within != within[0]).any():
        return take(data, sources, axis)
    if periods == extent:
        return rs.repeat(data, size // extent, axis)
    outer, inner = data.shape[:axis], data.shape[axis + 1 :]
    grouped = rs.reshape(data, (*outer, periods, extent // periods, *inner))
    return rs.reshape(take(grouped, within[0], axis + 1), (*outer, size, *inner))


def _is_old(node: Operands) -> bool:
    """Before version 11 there were only scales, and one way to apply them."""
    return node.node.opset < 11 or node.node.op == "Upsample"


def _transformation(node: Operands) -> Any:
    return "asymmetric" if _is_old(node) else node.attribute("coordinate_transformation_mode", "half_pixel")


def _fractions(node: Operands, name: str, position: int, count: int) -> list[Fraction] | None:
    array = node.array(name, position)
    if array is None or not array.size:
        return None
    if array.shape != (count,) or not np.isfinite(array := array.astype(float)).all():
        raise ModelError(f"{name!r} is {array.tolist()}, but must be {count} finite numbers")
    return list(map(Fraction, array.tolist()))


def _axes(node: Operands) -> dict[int, _Axis]:
    positions = node.axes()
    count, extents = len(positions), [node.data.shape[position] for position in positions]
    scales = _fractions(node, "scales", 1 if _is_old(node) else 2, count)
    if node.attribute("height_scale"):
        scales = list(map(Fraction, (1, 1, node.attribute("height_scale"), node.attribute("width_scale"))))
    roi = _fractions(node, "roi", 1, 2 * count) if _transformation(node) == "tf_crop_and_resize" else None
    starts, ends = (roi[:count], roi[count:]) if roi else ([Fraction(0)] * count, [Fraction(1)] * count)

    if scales is None:
        sizes, scales = _by_sizes(node, extents)
    elif node.optional_ints("sizes", 3):
        raise ModelError("it has both 'scales' and 'sizes'")
    elif min(scales) <= 0:
        raise ModelError(f"'scales' is {list(map(float, scales))}, but each must be positive")
    elif any(end - start != 1 for start, end in zip(starts, ends, strict=True)):
        raise NotAMove("ONNX's specification and its inference disagree on the size of a crop with 'scales'")
    else:
        sizes = [math.floor(extent * scale) for extent, scale in zip(extents, scales, strict=True)]
    return dict(zip(positions, map(_Axis, extents, sizes, scales, starts, ends), strict=True))


def _by_sizes(node: Operands, extents: list[int]) -> tuple[list[int], list[Fraction]]:
    sizes = node.sizes("sizes", 3, len(extents))
    scales = [Fraction(size, extent or 1) for size, extent in zip(sizes, extents, strict=True)]
    policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    if policy == "stretch":
        return sizes, scales
    scale = min(scales) if policy == "not_larger" else max(scales)
    return [math.floor(extent * scale + _HALF) for extent in extents], [scale] * len(extents)


def _line(node: Operands, axis: _Axis) -> _Line:
    slope, last = 1 / axis.scale, axis.extent - 1
    match transformation := _transformation(node):
        case "asymmetric":
            return _Line(slope, Fraction(0))
        case "pytorch_half_pixel" if axis.size == 1:
            return _Line(slope, Fraction(0))
        case "half_pixel" | "pytorch_half_pixel":
            return _Line(slope, (slope - 1) / 2)
        case "half_pixel_symmetric":
            return _Line(slope, (slope - 1 + axis.extent - axis.size * slope) / 2)
        case "tf_half_pixel_for_nn":
            return _Line(slope, slope / 2)
        case "tf_crop_and_resize" if axis.size == 1:
            return _Line(slope, (axis.start + axis.end) * last / 2)
        case "tf_crop_and_resize" | "align_corners":
            return _Line((axis.end - axis.start) * last / max(axis.size - 1, 1), axis.start * last)
    raise ModelError(f"'coordinate_transformation_mode' is {transformation!r}, which ONNX does not have")


def _nearest(node: Operands, line: _Line, axis: _Axis) -> NDArray[np.int64]:
    if _is_old(node):
        if axis.scale < 1 and (line.floor(axis.size) != line.ceil(axis.size)).any():
            raise NotAMove("it shrinks an axis, and before operator set 11 ONNX does not say how that rounds")
        return line.floor(axis.size)
    match node.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"):
        case "round_prefer_floor":
            return line.ceil(axis.size, -_HALF)
        case "round_prefer_ceil":
            return line.floor(axis.size, _HALF)
        case "floor":
            return line.floor(axis.size)
        case _:
            return line.ceil(axis.size)
