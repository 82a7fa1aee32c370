"""Resize and Upsample, which are moves if they repeat each element of an axis equally often."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import restride as rs
from restride.onnx._node import ModelError
from restride.onnx._operands import NotAMove, Operands, Tensor

_ROUNDINGS = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def resize(node: Operands) -> Tensor:
    if (mode := node.attribute("mode", "nearest")) != "nearest":
        raise NotAMove(f"it interpolates (mode {mode!r})")
    result = node.data
    for axis, (scale, size) in _targets(node).items():
        extent = node.data.shape[axis]
        if size == extent and scale == 1 and _transformation(node) != "tf_crop_and_resize":
            continue
        if not 0 < extent <= size or size % extent:
            raise NotAMove(f"it takes axis {axis} from {extent} to {size} elements, which is no plain repeat")
        # The table of sources never falls, so the two ends of each run decide.
        sources, copies = np.arange(extent, dtype=np.float64), size // extent
        ends = np.stack([sources * copies, (sources + 1) * copies - 1])
        if (_sources(node, ends, extent, scale, size) != sources).any():
            raise NotAMove(f"it repeats the elements of axis {axis} unevenly")
        result = rs.repeat(result, copies, axis)
    return result


def _is_old(node: Operands) -> bool:
    """Before version 11 there were only scales, and one way to apply them."""
    return node.node.opset < 11


def _transformation(node: Operands) -> Any:
    return "asymmetric" if _is_old(node) else node.attribute("coordinate_transformation_mode", "half_pixel")


def _targets(node: Operands) -> dict[int, tuple[float, int]]:
    """The scale and the new extent of each axis that is resized."""
    axes = node.axes()
    extents = [node.data.shape[axis] for axis in axes]
    scales = node.array("scales", 1 if _is_old(node) else 2)
    if node.attribute("height_scale"):
        scales = np.array([1, 1, node.attribute("height_scale"), node.attribute("width_scale")])
    if scales is not None and scales.size:
        if scales.shape != (len(axes),):
            raise ModelError(f"'scales' is {scales.tolist()}, but {len(axes)} axes are resized")
        factors = scales.tolist()
        sizes = [int(extent * factor) for extent, factor in zip(extents, factors, strict=True)]
    else:
        sizes = node.ints("sizes", 3, len(axes))
        factors = [size / max(extent, 1) for size, extent in zip(sizes, extents, strict=True)]
        if (policy := node.attribute("keep_aspect_ratio_policy", "stretch")) != "stretch":
            factors = [min(factors) if policy == "not_larger" else max(factors)] * len(axes)
            sizes = [int(extent * factors[0] + 0.5) for extent in extents]
    return dict(zip(axes, zip(factors, sizes, strict=True), strict=True))


def _sources(node: Operands, index: NDArray[Any], extent: int, scale: float, size: int) -> NDArray[Any]:
    """The input's index for each `index` of the output, along one axis."""
    match transformation := _transformation(node):
        case "asymmetric":
            position = index / scale
        case "half_pixel" | "pytorch_half_pixel":  # they differ only where one element is left
            position = (index + 0.5) / scale - 0.5
        case "half_pixel_symmetric":
            position = (index + 0.5) / scale - 0.5 + (extent - size / scale) / 2
        case "tf_half_pixel_for_nn":
            position = (index + 0.5) / scale
        case "align_corners":
            position = index * (extent - 1) / max(size - 1, 1)
        case _:
            raise NotAMove(f"its coordinates are in mode {transformation!r}")
    rounding = "floor" if _is_old(node) else node.attribute("nearest_mode", "round_prefer_floor")
    if rounding not in _ROUNDINGS:
        raise ModelError(f"'nearest_mode' is {rounding!r}, not one of {', '.join(_ROUNDINGS)}")
    return np.clip(_ROUNDINGS[rounding](position), 0, extent - 1)  # type: ignore[no-any-return,operator]
