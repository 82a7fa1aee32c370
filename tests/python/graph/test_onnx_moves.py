"""Corners of the movement operators that ONNX's own cases leave out."""

import numpy as np
import pytest
from onnx_models import counting, make_model, node, run, single

from restride.onnx import ModelError, load

X = counting(2, 5)
IMAGE = counting(1, 1, 2, 3)
INT_MAX, INT_MIN = np.iinfo(np.int64).max, np.iinfo(np.int64).min


def scales(*factors):
    return np.array(factors, np.float32)


def doubled(x):
    return x.repeat(2, 2).repeat(2, 3)


MOVES = {
    "slice-1": (single("Slice", X, opset=9, starts=[1], ends=[1000], axes=[1]), X, X[:, 1:]),
    "slice-backward-from-before": (single("Slice", X, [[-9], [INT_MIN], [1], [-1]]), X, X[:, :1]),
    "slice-backward-to-int-max": (single("Slice", X, [[4], [INT_MAX], [1], [-1]]), X, X[:, :0]),
    "slice-huge-step": (single("Slice", X, [[1], [INT_MAX], [1], [INT_MAX]]), X, X[:, 1:2]),
    "slice-steps-without-axes": (single("Slice", X, [[0, 0], [2, 5], None, [1, 2]]), X, X[:, ::2]),
    "pad-1": (single("Pad", X, opset=1, paddings=[0, 1, 0, 0]), X, np.pad(X, ((0, 0), (1, 0)))),
    "pad-2": (single("Pad", X, opset=10, pads=[1] * 4, value=1.5), X, np.pad(X, 1, constant_values=1.5)),
    "pad-wide-reflect": (single("Pad", X, [[7] * 4], mode="reflect"), X, np.pad(X, 7, "reflect")),
    "pad-wide-wrap": (single("Pad", X, [[7] * 4], mode="wrap"), X, np.pad(X, 7, "wrap")),
    "pad-crops": (single("Pad", X, [[0, -2, 0, 1]]), X, np.pad(X[:, 2:], ((0, 0), (0, 1)))),
    "pad-crops-its-border": (single("Pad", X, [[0, -6, 0, 3], np.float32(7)]), X, np.full((2, 2), 7)),
    "reshape-1": (single("Reshape", X, opset=4, shape=[0, -1, 1]), X, X[..., None]),
    "squeeze-11": (single("Squeeze", IMAGE, opset=12, axes=[-3]), IMAGE, IMAGE[:, 0]),
    "squeeze-none": (single("Squeeze", IMAGE, [np.zeros(0, np.int64)]), IMAGE, IMAGE),
    "squeeze-all": (single("Squeeze", IMAGE), IMAGE, IMAGE[0, 0]),
    "unsqueeze-11": (single("Unsqueeze", X, opset=12, axes=[-1, 0]), X, X[None, ..., None]),
    "concat-1": (single("Concat", X, [X], opset=3), X, np.hstack([X, X])),
    "tile-1": (single("Tile", X, [np.float32(3), np.float32(0)], opset=5), X, np.tile(X, (3, 1))),
    "expand-both-ways": (single("Expand", X, [[3, 1, 1]]), X, np.stack([X] * 3)),
    "gather-scalar": (single("Gather", X, [-2], axis=1), X, X[:, 3]),
    "gather-to-scalar": (single("Gather", X[0], [1]), X[0], X[0, 1]),
    "upsample-1": (
        single("Upsample", IMAGE, opset=6, height_scale=2.0, width_scale=2.0),
        IMAGE,
        doubled(IMAGE),
    ),
    "upsample-7": (single("Upsample", IMAGE, opset=7, scales=[1.0, 1.0, 2.0, 2.0]), IMAGE, doubled(IMAGE)),
    "resize-10": (single("Resize", IMAGE, [scales(1, 1, 2, 2)], opset=10), IMAGE, doubled(IMAGE)),
    "resize-11": (
        single("Resize", IMAGE, [scales(), scales(), [1, 1, 4, 6]], opset=11),
        IMAGE,
        doubled(IMAGE),
    ),
}


@pytest.mark.parametrize(("proto", "x", "expected"), MOVES.values(), ids=MOVES)
def test_move(proto, x, expected):
    model, results = run(proto, {"x": x})
    assert model.kernels == []
    np.testing.assert_array_equal(results["y"], np.asarray(expected, np.float32), strict=True)


@pytest.mark.parametrize(
    ("opset", "attributes", "sizes"),
    [(11, {"split": [1, 2, 3, 4]}, [1, 2, 3, 4]), (13, {}, [5, 5]), (18, {"num_outputs": 4}, [3, 3, 3, 1])],
)
def test_split(opset, attributes, sizes):
    x = counting(10)
    _, results = run(single("Split", x, (), list("abcd")[: len(sizes)], opset, **attributes), {"x": x})
    assert [len(part) for part in results.values()] == sizes
    np.testing.assert_array_equal(np.concatenate(list(results.values())), x)


def test_a_gather_by_very_many_irregular_indices_stays_a_kernel():
    indices = np.random.default_rng(0).integers(0, 5, 400_000)
    model = load(single("Gather", X, [indices], axis=1))
    assert "of its indices are irregular" in model.unimported[model.kernels[0]]


def test_a_gather_by_computed_indices_stays_a_kernel():
    nodes = [node("ArgMax", ["x"], ["i"], axis=1, keepdims=0), node("Gather", ["x", "i"], ["y"], axis=1)]
    model, results = run(make_model(nodes, {"x": X.shape}), {"x": X})
    assert model.unimported == {model.kernels[1]: "its input 'indices' is computed at run time"}
    np.testing.assert_array_equal(results["y"], X[:, [4, 4]])


@pytest.mark.parametrize(
    ("proto", "message"),
    [
        (single("Concat", X, [counting(3, 4)], axis=0), r"input 1 has shape \(3, 4\)"),
        (single("Concat", X, [X]), "no 'axis'"),
        (single("Reshape", X, [[3, 3]]), r"\(3, 3\)"),
        (single("Reshape", X, [[0, 0, 0]]), "copies an extent"),
        (single("Slice", X, [[0], [1], [0], [0]]), "step along axis 0 is 0"),
        (single("Slice", X, [[0], [1], [2]]), "axis 2 is out of bounds"),
        (single("Split", X, [[2, 2]], ["a", "b"], axis=1), "5"),
        (single("Split", X, [[-1, 2]], ["a", "b"], axis=1), "negative size"),
        (single("Pad", X, [[1, 1]]), "needs 4 values"),
        (single("Pad", X, [[1] * 4], mode="symmetric"), "'mode' is 'symmetric'"),
        (single("Tile", X, [[1, -1]]), "negative"),
        (single("Resize", X, [None, scales(1, 0)]), "positive"),
        (single("Resize", X, [None, scales(1, np.inf)]), "finite"),
        (single("Resize", X, [None, scales(1, 2), [2, 10]]), "both"),
        (single("Resize", X, [None, scales(1, 2)], nearest_mode="up"), "'nearest_mode' is 'up'"),
        (single("Resize", X, [None, scales(1, 2)], coordinate_transformation_mode="odd"), "'odd'"),
        (single("Gather", X, [[5]], axis=1), "5"),
        (single("Transpose", X, perm=[0, 0]), "transpose"),
        (single("Expand", X, [[3, 5]]), "mismatch"),
        (single("Flatten", X, axis=3), "axis 3"),
    ],
)
def test_an_error_names_the_node(proto, message):
    with pytest.raises(ModelError, match=rf"^node 'the_node' \({proto.graph.node[0].op_type}\): .*{message}"):
        load(proto)
