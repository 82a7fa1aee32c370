"""Resize by nearest elements, against the specification's formulas taken one index at a time."""

import math
from fractions import Fraction

import numpy as np
import pytest
from onnx_models import counting, run, single

from restride.onnx import load

HALF = Fraction(1, 2)
COORDINATES = {
    "asymmetric": lambda x, scale, extent, size: x / scale,
    "half_pixel": lambda x, scale, extent, size: (x + HALF) / scale - HALF,
    "pytorch_half_pixel": lambda x, scale, extent, size: (x + HALF) / scale - HALF if size > 1 else 0,
    "half_pixel_symmetric": lambda x, scale, extent, size: (
        extent * HALF * (1 - size / (scale * extent)) + (x + HALF) / scale - HALF
    ),
    "align_corners": lambda x, scale, extent, size: Fraction(x * (extent - 1), size - 1) if size > 1 else 0,
    "tf_half_pixel_for_nn": lambda x, scale, extent, size: (x + HALF) / scale,
}
ROUNDINGS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round_prefer_floor": lambda x: math.floor(x) if x % 1 == HALF else round(x),
    "round_prefer_ceil": lambda x: math.ceil(x) if x % 1 == HALF else round(x),
}


def floats(*values):
    return np.array(values, np.float32)


def resized(x, operands, **attributes):
    model, results = run(single("Resize", x, operands, **attributes), {"x": x})
    assert model.kernels == []
    return results["y"]


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("transformation", COORDINATES)
def test_every_mode(transformation, rounding):
    modes = {"coordinate_transformation_mode": transformation, "nearest_mode": rounding, "axes": [-2]}
    for extent in (1, 2, 6, 7):
        x = counting(2, extent, 3)
        targets = [([None, None, [size]], Fraction(size, extent)) for size in (0, 1, 3, 4, 9, 14, 18)]
        targets += [([None, floats(scale)], Fraction(floats(scale).item())) for scale in (0.6, 1.5, 2.4)]
        for operands, scale in targets:
            size = math.floor(extent * scale)
            places = [COORDINATES[transformation](index, scale, extent, size) for index in range(size)]
            sources = range(size) if scale == 1 else map(ROUNDINGS[rounding], places)
            expected = x.take(np.array(list(sources), int), 1, mode="clip")
            np.testing.assert_array_equal(resized(x, operands, **modes), expected, f"{extent} by {scale}")


@pytest.mark.parametrize(
    ("roi", "size", "expected"),
    [
        ((0.25, 0.75), 3, [1, 2, 3]),
        ((-0.5, 1.25), 8, [9, 9, 0, 1, 2, 3, 4, 9]),
        ((1.25, 0), 6, [9, 4, 3, 2, 1, 0]),
        ((0.5, 1), 1, [3]),
        ((2, 3), 2, [9, 9]),
        ((1e-30, 1), 5, [0, 1, 2, 3, 4]),
    ],
)
def test_a_crop_has_the_extrapolation_value_outside(roi, size, expected):
    modes = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    assert resized(counting(5), [floats(*roi), None, [size]], **modes).tolist() == expected


def test_shrinking_by_a_whole_factor_is_a_view():
    x = counting(8, 12)
    proto = single("Resize", x, [None, None, [4, 4]])
    proto.graph.node.add(op_type="Neg", input=["y"], output=["z"])
    proto.graph.output[0].name = "z"
    model, results = run(proto, {"x": x}, strides="any")
    assert model.graph.plan().copied_bytes == 0
    np.testing.assert_array_equal(results["z"], -x[::2, 1::3])


def test_a_long_axis_with_a_short_period_needs_no_table():
    x = counting(1 << 20)
    expected = x.reshape(-1, 2)[:, [0, 0, 1]].ravel()
    np.testing.assert_array_equal(resized(x, [None, floats(1.5)]), expected)


@pytest.mark.parametrize(
    ("operands", "attributes", "why"),
    [
        ([None, floats(2)], {"mode": "linear"}, "interpolates"),
        ([floats(0.6)], {"opset": 10}, "does not say how that rounds"),
        ([floats(0, 0.5), floats(2)], {"coordinate_transformation_mode": "tf_crop_and_resize"}, "disagree"),
        ([None, None, [1 << 40]], {}, "more than 16,777,216 elements"),
    ],
)
def test_what_stays_a_kernel(operands, attributes, why):
    model = load(single("Resize", counting(4), operands, **attributes))
    assert why in model.unimported[model.kernels[0]]
    assert model.unplanned_bytes == 0
