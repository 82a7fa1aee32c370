import pickle

import numpy as np
import pytest
from checks import assert_fresh, assert_same, numbered

import restride as rs


def blocked(x, block):
    """The physical form of nChw{block}c."""
    n, c, h, w = x.shape
    return (
        np.pad(x, [(0, 0), (0, -c % block), (0, 0), (0, 0)])
        .reshape(n, -1, block, h, w)
        .transpose(0, 1, 3, 4, 2)
    )


X = numbered(2, 19, 3, 4)
WEIGHTS = numbered(32, 16, 3, 3)


@pytest.mark.parametrize(
    ("x", "layout", "physical"),
    [
        (X, "nhwc", X.transpose(0, 2, 3, 1)),
        (X, "nChw8c", blocked(X, 8)),
        (X, "aBcd16b", blocked(X, 16)),
        (X[..., None], "ndhwc", np.moveaxis(X[..., None], 1, -1)),
        (WEIGHTS, "OIhw16i16o", WEIGHTS.reshape(2, 16, 1, 16, 3, 3).transpose(0, 2, 4, 5, 3, 1)),
        (WEIGHTS, "OIhw4i16o4i", WEIGHTS.reshape(2, 16, 1, 4, 4, 3, 3).transpose(0, 2, 5, 6, 3, 1, 4)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reorder_and_back(x, layout, physical):
    tensor = rs.reorder(x, layout)
    assert (tensor.shape, tensor.ndim, tensor.dtype, tensor.layout) == (x.shape, x.ndim, x.dtype, layout)
    assert_same(tensor.data, physical)
    assert_fresh(tensor.data, x)
    assert_same(rs.reorder(tensor, "abcde"[: x.ndim]), x)
    assert_same(np.asarray(tensor), x)


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: rs.pad(x, ((0, 1), (1, 2), (1, 1), (0, 2)), constant_values=9),
        lambda x: rs.pad(x, ((0, 0), (3, 1), (1, 1), (1, 1)), "reflect"),
        lambda x: rs.slice(x, (0, 3, 0, 1), (2, 11, 3, 2)),
        lambda x: rs.concatenate([x, x], 1),
        lambda x: rs.split(x, [5], 1)[1],
        lambda x: rs.flip(x, 1),
        lambda x: rs.roll(x, 2),
        lambda x: rs.transpose(x, (1, 0, 3, 2)),
        lambda x: rs.astype(x, np.float16),
    ],
)
def test_operations_use_logical_indices_and_keep_the_layout(operation):
    tensor = rs.reorder(X, "nChw8c")
    tensor.data[:, -1, :, :, 3:] = -1  # unused lanes must not reach a result
    for result in operation(tensor), rs.fuse(operation)(tensor), rs.plan(operation, tensor)(tensor):
        assert (type(result), result.layout) == (rs.Tensor, "nChw8c")
        assert_same(result.data, blocked(operation(X), 8))


def test_another_rank_gives_a_plain_array():
    assert_same(rs.reshape(rs.reorder(X, "nChw8c"), (2, -1)), X.reshape(2, -1))


def test_a_round_trip_is_one_pass():
    def function(x):
        tensor = rs.pad(rs.reorder(x[::-1], "nChw16c"), 1)
        assert isinstance(tensor, rs.Tensor)
        assert (tensor.layout, tensor.shape, tensor.dtype) == ("nChw16c", (4, 21, 5, 6), X.dtype)
        return rs.reorder(tensor, "nchw").T

    plan = rs.plan(function, X)
    assert plan.passes == 1
    assert_same(plan(X), np.pad(X[::-1], 1).T)


def test_a_lazy_tensor_has_data():
    @rs.fuse
    def function(x):
        tensor = rs.reorder(x, "nhwc")
        before = rs.copy(tensor)
        tensor.data[...] = 0
        return np.concatenate([x, before]), tensor

    joined, cleared = function(X)
    assert_same(joined, np.concatenate([X, X]))
    assert not cleared.data.any()


def test_wrapping_shares_memory():
    memory = np.zeros(2 * 24 * 3 * 4, np.int32)
    tensor = rs.Tensor(memory, layout="nChw8c", shape=X.shape)
    assert rs.copy(X, out=tensor) is tensor
    assert_same(memory, blocked(X, 8).ravel())
    assert repr(tensor) == "Tensor(shape=(2, 19, 3, 4), dtype=int32, layout='nChw8c')"


def test_wrapping_infers_the_shape_and_takes_strided_data():
    assert_same(np.asarray(rs.Tensor(X.transpose(0, 2, 3, 1), "nhwc")), X)
    assert rs.Tensor(blocked(X, 8), "nChw8c").shape == (2, 24, 3, 4)


def test_fill_leaves_unused_lanes_zero():
    tensor = rs.Tensor(np.full((2, 3, 3, 4, 8), -1, np.int32), "nChw8c", X.shape)
    rs.fill(tensor, numbered(19), axis=1)
    assert_same(tensor.data, blocked(np.broadcast_to(numbered(19, 1, 1), X.shape), 8))


def test_tensors_pickle():
    tensor = pickle.loads(pickle.dumps(rs.reorder(X, "nChw8c")))
    assert tensor.layout == "nChw8c"
    assert_same(np.asarray(tensor), X)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((np.zeros(10), "nChw8c", (1, 17, 9, 5)), ValueError, r"shape \(10,\).*needs \(1, 3, 9, 5, 8\)"),
        ((np.zeros(10), "nhwc"), ValueError, "pass the logical shape"),
        ((X, "nChw", X.shape), ValueError, "nChw"),
        ((X, "nhwc", (2, 3)), ValueError, "nhwc"),
        ((X,), TypeError, "layout is missing"),
        ((X, None), TypeError, "layout must be a string"),
    ],
)
def test_bad_wrapping(arguments, error, message):
    with pytest.raises(error, match=message):
        rs.Tensor(*arguments)


def test_data_that_shrank_is_refused():
    tensor = rs.Tensor(np.zeros((1, 2, 3, 4)), "nhwc")
    tensor.data.resize((1, 1, 1, 1), refcheck=False)
    with pytest.raises(ValueError, match=r"^copy: the data of a now has shape \(1, 1, 1, 1\)"):
        rs.copy(tensor)
