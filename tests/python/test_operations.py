"""Each operation against NumPy: eagerly, into `out`, fused and planned."""

import numpy as np
import pytest
from checks import assert_fresh, assert_one_pass, assert_same, first_and_repeated, numbered
from numpy.lib.stride_tricks import sliding_window_view

import restride as rs

# Written for a namespace `xp`, which is NumPy or restride, and an array of shape (4, 1, 6).
SHARED_CALLS = """
xp.copy(x)
xp.copy(x, order="C")
xp.pad(x, 2)
xp.pad(array=x, pad_width=((0, 1), (2, 0), (3, 4)), mode="reflect")
xp.split(x, 2)
xp.split(x, 3, axis=-1)
xp.split(x, [1, 1, 5, 9], 2)
xp.split(x, np.array([4, 2, -1]), 2)
xp.split(x, [])
xp.array_split(x, 4, 2)
xp.array_split(x, np.int8(7))
xp.array_split(x, (1, 3))
xp.concatenate([x, x])
xp.concatenate((x, x[..., :2], x[..., :0]), axis=-1)
xp.concatenate([x, x[0]], axis=None)
xp.concatenate(x)
xp.concatenate([x, x], 1, dtype=np.float32)
xp.stack([x, x[::-1]])
xp.stack([x, x, x], axis=-1)
xp.stack(x, 1)
xp.transpose(x)
xp.transpose(x, (2, 0, -2))
xp.transpose(x, axes=np.array([1, 0, 2]))
xp.reshape(x, (3, -1))
xp.reshape(x, 24)
xp.reshape(x, [2, 2, 6], "C")
xp.squeeze(x)
xp.squeeze(x[:1], axis=-2)
xp.expand_dims(x, 1)
xp.expand_dims(x, (0, -1))
xp.broadcast_to(x, (2, 4, 3, 6))
xp.tile(x, 2)
xp.tile(x, (2, 1, 3, 2))
xp.tile(x, [0, 1])
xp.repeat(x, 2)
xp.repeat(x, 3, axis=2)
xp.repeat(x, [1, 0, 2, 3], axis=0)
xp.roll(x, 5)
xp.roll(x, (5, 30))
xp.roll(x, -8, axis=2)
xp.roll(x, (1, 2), axis=(0, 2))
xp.roll(x, 1, axis=(0, 2, 0))
xp.roll(x, (1, 2), axis=-1)
xp.flip(x)
xp.flip(x, -1)
xp.flip(x, axis=(0, 2))
xp.flip(x, ())
xp.take(x, [3, 0, -1, 3], axis=2)
xp.take(x, [[0, 1], [7, 23]])
xp.take(x, 2, 0)
xp.take(x, [], 0)
xp.take(x, np.array([9, -9], np.int8), 2, mode="wrap")
xp.take(x, [9, -9], 2, mode="clip")
xp.astype(x, np.float32)
xp.astype(x, "float16", copy=False)
xp.astype(x, x.dtype)
""".strip().splitlines()

NUMPY_CALLS = """
x[1]
x[-1, 0]
x[1:3, :, ::-2]
x[..., None, 5:1:-3]
x[np.int64(1), ..., np.uint8(2) :]
x[10:-10]
x[:: 2**70, :, :: -(2**70)]
x[:: 2**63 - 1, :, :: -(2**63)]
x[()]
x[[2, 0]]
x[..., [2, 1, 0]]
x[1, :, [5, 5]]
x[:, 0, [[0, 1], [2, 3]]]
x[None, 1, ..., 0, np.array([-1, 2])]
x[None, [0, 1], 0]
x[:, :, (1, 2)]
x[:, :, range(3)]
x.T
x.mT
x.transpose()
x.transpose(2, 0, 1)
x.transpose([2, 0, 1])
x.reshape(2, -1)
x.reshape((24,))
x.swapaxes(0, -1)
x.squeeze()
x.squeeze(axis=1)
x.T.ravel()
x.T.flatten()
x.copy()
x.astype(float)
x.repeat(2, axis=0)
x.take([1, 0], axis=0)
list(x)
list(reversed(x))
np.stack([row.T for row in x])
np.ravel(x)
np.swapaxes(x, 0, 2)
np.moveaxis(x, 0, -1)
np.moveaxis(x, (0, 1), (2, 0))
np.matrix_transpose(x)
np.permute_dims(x, (1, 2, 0))
np.concat([x, x])
np.hstack([x, x])
np.hstack([x[0, 0], x[1, 0]])
np.vstack([x[0, 0], x[1]])
np.dstack([x, x])
np.dstack([x[:, 0], x[:, 0]])
np.dstack([x[0, 0], x[1, 0]])
np.vsplit(x, 2)
np.hsplit(x[:, 0], [1])
np.hsplit(x[0, 0], 2)
np.dsplit(x, 3)
np.unstack(x, axis=-1)
np.rot90(x)
np.rot90(x, -1, (2, 0))
np.rot90(x, k=2, axes=(0, 2))
np.fliplr(x[:, 0])
np.flipud(x)
np.fft.fftshift(x[:3, :, :5])
np.fft.ifftshift(x[:3, :, :5], axes=(0, -1))
np.fft.fftshift(x, 2)
sliding_window_view(x, 3, axis=2)
sliding_window_view(x, (2, 1, 4))
np.concatenate([x, np.zeros_like(x), np.ones((1, 1, 6), x.dtype)])
np.reshape(x, (len(x), x.size // x.shape[0], *[1] * x.ndim))
""".strip().splitlines()

INPUTS = {
    "dense": numbered(4, 1, 6),
    "strided": numbered(12, 2, 5).T[4:0:-1, :1, ::2],
}


def function_of(call, xp):
    return eval(f"lambda x: {call}", {"xp": xp, "np": np, "sliding_window_view": sliding_window_view})


@pytest.fixture(params=INPUTS)
def x(request):
    return INPUTS[request.param]


@pytest.mark.parametrize("call", SHARED_CALLS)
def test_eager_function_matches_numpy(call, x):
    expected = function_of(call, np)(x)
    for result in first_and_repeated(function_of(call, rs), x):
        assert_same(result, expected)
        assert_fresh(result, x)


@pytest.mark.parametrize("call", SHARED_CALLS)
def test_eager_function_fills_a_strided_out(call, x):
    def strided_like(array):
        return np.zeros((2, *array.shape[::-1]), array.dtype).T[..., 1]

    expected = function_of(call, np)(x)
    out = [strided_like(part) for part in expected] if isinstance(expected, list) else strided_like(expected)
    result = eval(f"{call[:-1]}, out=out)", {"xp": rs, "np": np, "x": x, "out": out})
    assert_same(out, expected)
    assert all(a is b for a, b in zip(result, out, strict=True)) if isinstance(out, list) else result is out


@pytest.mark.parametrize("xp", [np, rs], ids=["numpy", "restride"])
@pytest.mark.parametrize("call", SHARED_CALLS)
def test_function_is_recorded(call, xp, x):
    assert_one_pass(function_of(call, xp), x)


@pytest.mark.parametrize("call", NUMPY_CALLS)
def test_numpy_idiom_is_recorded(call, x):
    assert_one_pass(function_of(call, np), x)


def test_slice_takes_a_window(x):
    assert_same(rs.slice(x, (1, 0, 2), (2, 1, 3)), x[1:3, :, 2:5])
    assert_same(rs.slice(x, [3, 0, 0], [2, 1, 3], steps=[-2, 1, 2]), x[3::-2, :, ::2])
    assert_same(rs.slice(x, (4, 0, 0), (0, 1, 6)), x[4:])


def test_split_by_sizes(x):
    assert_same(rs.split(x, sizes=[2, -1, 0], axis=2), [x[..., :2], x[..., 2:], x[..., 6:]])


def test_reshape_in_column_major_order(x):
    assert_same(rs.reshape(x, (3, -1), order="F"), np.reshape(x, (3, -1), order="F"))


def test_broadcast_a_vector_along_an_axis():
    bias = numbered(3)
    assert_same(rs.broadcast_to(bias, (2, 3, 4), axis=1), np.broadcast_to(bias[:, None], (2, 3, 4)))


@pytest.mark.parametrize(
    ("values", "axis", "expected"),
    [
        (7, None, 7),
        (np.array(2.5), None, 2),
        ([2**53 + 1, 2.5, -1], None, [2**53 + 1, 2, -1]),
        (np.array([4, 5]), 0, [[4], [5]]),
        (np.array([[4], [5]]), None, [[4], [5]]),
    ],
)
def test_fill_broadcasts_into_a_view(values, axis, expected):
    memory = np.zeros((2, 6), np.int64)
    out = memory[:, ::2]
    assert rs.fill(out, values, axis) is out
    assert_same(out, np.broadcast_to(expected, (2, 3)))
    assert not memory[:, 1::2].any()


def test_fill_takes_tuples_as_structures():
    out = np.zeros(2, "i4,f4")
    assert rs.fill(out, (1, 2.5)).tolist() == [(1, 2.5), (1, 2.5)]
    assert rs.fill(out, [(1, 2), (3, 4)]).tolist() == [(1, 2), (3, 4)]


@pytest.mark.parametrize(
    ("mode", "split", "axes"),
    [("DCR", (2, 2, 2, 3, 4, 5), (0, 3, 4, 1, 5, 2)), ("CRD", (2, 3, 2, 2, 4, 5), (0, 1, 4, 2, 5, 3))],
)
def test_depth_and_space(mode, split, axes):
    deep = numbered(2, 12, 4, 5)
    wide = deep.reshape(split).transpose(axes).reshape(2, 3, 8, 10)
    assert_same(rs.depth_to_space(deep, 2, mode), wide)
    assert_same(rs.space_to_depth(wide, 2, mode=mode), deep)


def test_inputs_may_be_anything_that_numpy_converts():
    assert_same(rs.pad([1, 2], 1), np.array([0, 1, 2, 0]))
    assert_same(rs.stack([1.5, np.float64(2)]), np.array([1.5, 2]))
    assert_same(rs.flip(bytearray(b"ab")), np.array([98, 97], np.uint8))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 64])
def test_degenerate_shapes(shape):
    x = numbered(*shape)
    for result in rs.copy(x), rs.flip(x), rs.transpose(rs.transpose(x)), rs.pad(x, 0), rs.roll(x, 3):
        assert_same(result, x)
        assert_fresh(result, x)


@pytest.mark.parametrize(
    "call",
    [
        "xp.repeat(np.array(5), 2, 0)",
        "xp.take(np.array(5), [0, 0], -1)",
        "xp.take(x, range(0))",
        "xp.take(x, np.array([2, 0], '>i2'), np.int8(-1))",
        "xp.pad(x, np.array([[1], [2]], '>i4'), constant_values=np.array(3, '>i4'))",
        "xp.roll(x, np.uint8(200), np.array(1))",
        "xp.reshape(x, np.array([3, -1]))",
        "xp.repeat(x, np.array([True, False]), 0)",
    ],
)
def test_arguments_of_unusual_types(call):
    x = numbered(2, 3)
    assert_same(eval(call, {"np": np, "xp": rs, "x": x}), eval(call, {"np": np, "xp": np, "x": x}))
