"""What is not a move evaluates its lazy values and goes on in NumPy; writes reach what they would unfused."""

import collections
import copy
import hashlib
import pickle

import numpy as np
import pytest
from checks import assert_fresh, assert_fuse_changes_nothing, assert_same, count_passes, numbered

import restride as rs

# On `y`, which is in turn an argument, a view of one, a pending copy, and a view of that.
EXPRESSIONS = """
y * 2 - y[::-1]
(2**y, 1 / y, y // 2, y % 3, divmod(y, 2), divmod(7, y), -y, +y, abs(y), ~y, y << 1, y & 3, y @ y.T)
(y == y, y != 2, y < 3, 3 < y, np.ones(y.shape) + y, 5 in y)
(y.sum(), y.max(axis=0), np.mean(y, 1), np.add.reduce(y), np.divmod(y, 2), np.where(y > 2, y, 0))
(np.sort(y), np.diagonal(y), np.triu(y), np.einsum("ij->ji", y), np.block([[y, y]]), np.atleast_3d(y))
(np.pad(y, 1, "mean"), np.pad(y, 1, "reflect", reflect_type="odd"), np.pad(y, 1, "linear_ramp", end_values=9))
(y.reshape(-1, order="F"), y.ravel("F"), y.astype("f4", order="F"), y.copy("F"))
(np.concatenate([y, y * 0.5]), np.stack([y, y.tolist()]), np.concatenate(collections.deque([y, y])))
(y[0, 0], y[0, 0, ...], y[y > 2], y[[0, 1], [1, 0]], y[True], y[y[0] % 2])
(np.take(y, 1), y[np.zeros(999, int)], y.reshape(-1)[3], y.T.reshape(1, -1)[0, 1:].sum())
(int(y[0, 1]), float(y[0, 0, ...]), bool(y[:1, :1]), [1, 2, 3][y[0, 0, ...] % 3], list(y[0]), y.item(1))
(np.array(y), np.asarray(y, "f8"), np.ascontiguousarray(y), np.array([y, y]), np.arange(99)[y])
(y.tobytes(), bytes(memoryview(y)), hashlib.sha1(y.copy()).digest(), y.view("u4"), y.real, y.flat[2])
(repr(y), str(y), f"{y[0, 0, ...]:03}", copy.copy(y), copy.deepcopy(y), pickle.loads(pickle.dumps(y)))
(y.shape, y.ndim, y.size, y.dtype, y.itemsize, y.nbytes, y.device, len(y), np.shape(y), np.result_type(y))
(isinstance(y, np.ndarray), np.isscalar(y), hasattr(y, "mask"), np.from_dlpack(y), np.zeros(2, like=y))
(rs.pad(y, y[0, :2] % 2), np.roll(np.arange(5), y[0, 0, ...]), y.__array_namespace__().flip(y))
""".strip().splitlines()

SOURCES = ["x", "x[::-1, 1:]", "np.pad(x, 1, 'edge')", "np.tile(x, 2)[1:, ::3]"]
MODULES = {module.__name__: module for module in (collections, copy, hashlib, pickle)} | {"np": np, "rs": rs}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(expression, source):
    assert_fuse_changes_nothing(
        eval(f"lambda x: (lambda y: {expression})({source})", MODULES), numbered(3, 4)
    )


WRITES = """
y[0] = 0
y[1:] = y[:-1]
y[y > 5] = -1
y += 10
y[:, 1] *= 2
np.add(y, 1, out=y)
np.add(y, 1, y, where=y > 5)
np.add.at(y, ([0, 0], [1, 1]), 1)
np.copyto(y, 3)
np.fill_diagonal(y, 0)
np.cumsum(y.copy(), 0, None, y)
np.concatenate([y[1:], y[:1]], out=y)
y.fill(3)
y[::-1].sort(axis=0)
y.flat[1] = 0
y.flat = 4
y.T[0] = 0
y.ravel()[:2] = 0
y.reshape(-1)[:2] = 0
y.flatten()[:] = 0
y[[0]][:] = 0
y.astype(y.dtype)[:] = 0
y.astype(y.dtype, copy=False)[0] = 0
np.split(y, [1])[1][:] = 0
next(iter(y))[:] = 0
y[0, 0, ...][()] = 0
np.asarray(y)[0] = 0
np.array(y)[0] = 0
np.from_dlpack(y)[0] = 0
memoryview(y)[0, 0] = 0
rs.fill(y, 9)
rs.flip(y, out=y)
rs.copy(y)[:] = 0
rs.transpose(y)[:] = 0
rs.fuse(lambda z: z[1:])(y)[:] = 0
rs.fuse(np.diagonal)(y)[:] = 0
rs.fuse(np.flip)(y, out=y)
""".strip().splitlines()


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_seen_by_views_and_not_by_earlier_copies(write, source):
    def function(x):
        y = eval(source, {"np": np, "x": x})
        view, earlier_copy, copy_of_x = y[::-1].T, np.roll(y, 1), x.copy()
        exec(write, MODULES | {"y": y})
        return x, y, view, earlier_copy, copy_of_x, np.roll(y, 1)

    assert_fuse_changes_nothing(function, numbered(3, 4))


def test_memory_that_was_handed_out_may_change_at_any_time():
    def function(x):
        raw = np.asarray(x)
        view, padded, joined = x[1:], np.pad(x, 1), rs.concatenate([x, x])
        raw[:] = 0
        return view, padded, joined

    assert_fuse_changes_nothing(function, numbered(4))


def test_arguments_that_share_memory():
    def function(a, b):
        first = np.pad(b, 1)
        a[:] += 1
        raw = np.asarray(a)
        second = np.pad(b, 1)
        raw[:] = 0
        return first, second

    x, y = numbered(4), numbered(4)
    assert_same(rs.fuse(function)(x, x[1:]), function(y, y[1:]))


def test_arguments_that_share_memory_through_a_third():
    def function(a, b, c):
        np.asarray(a)
        before = np.pad(c, 1)
        b[:] = 0
        return before

    x = numbered(4)
    assert rs.fuse(function)(x[:2], x[1:3], x[2:]).tolist() == [0, 3, 4, 0]


def test_a_shape_that_changes_after_its_call():
    def function(x):
        shape = [2, 6]
        y = x.reshape(shape)
        shape.reverse()
        y[0] = 0
        x.shape = (4, 3)
        return y, x[1:], x.shape

    assert_fuse_changes_nothing(function, numbered(12))


def test_a_structured_scalar_is_a_view():
    def function(x):
        record, before = x[1], x.copy()
        record["f0"] = 5
        x["f1"][0] = 7
        return before, x[::-1]

    assert_fuse_changes_nothing(function, np.zeros(3, "i4,f4"))


@pytest.mark.parametrize("dtype", ["M8[s]", "V8", "u1,f4", "U2", ">i4", "bfloat16", "float8_e5m2"])
def test_conversion_keeps_every_type(dtype):
    pytest.importorskip("ml_dtypes")
    assert_fuse_changes_nothing(lambda x: (np.asarray(x[::-1]), np.array(np.tile(x, 2))), np.zeros(3, dtype))


@pytest.mark.parametrize(
    "view", ["np.broadcast_to(x, (2, 4))", "np.lib.stride_tricks.sliding_window_view(x, 2)"]
)
def test_read_only_views_stay_read_only(view):
    with pytest.raises(ValueError, match="read-only"):
        rs.fuse(lambda x: eval(view, {"np": np, "x": x}).fill(0))(numbered(4))


def test_views_that_numpy_made_are_returned_as_copies():
    x = numbered(3, 3)
    assert_fresh(rs.fuse(lambda x: (np.diagonal(x), np.asarray(x), x.view("u4"), x))(x), x)


def test_normalising_in_place_adds_no_pass():
    @rs.fuse
    def function(x):
        padded = np.pad(x, 1)
        y = padded.T.astype(np.float32)
        y /= 255
        return y

    x = numbered(3, 4)
    assert count_passes(lambda: function(x)) == 1
    assert_fresh(function(x), x)


def test_reading_views_of_an_argument_copies_nothing():
    assert count_passes(lambda: rs.fuse(lambda x: x[3:] - x.reshape(3, 3)[:2].ravel())(numbered(9))) == 0


def test_reading_a_broadcast_does_not_expand_it():
    assert rs.fuse(lambda x: np.broadcast_to(np.roll(x, 1), (2**50, 3))[7, 0])(numbered(3)) == 3


def test_recording_goes_on_after_a_read_and_a_write():
    @rs.fuse
    def function(x, boxes):
        top = np.median(boxes).astype(int) + x.max() // 100
        x[0] = 0
        return np.pad(np.roll(x[top:], 1), 1).T

    assert count_passes(lambda: function(numbered(5, 4), numbered(3))) == 1


def test_corners_of_numpys_protocols():
    x = numbered(2, 3, dtype=float)
    assert_fuse_changes_nothing(lambda x: np.pad(x, 1, constant_values=np.ma.masked), x)
    assert_fuse_changes_nothing(lambda x: x.T.__reduce__()[2], x)
    with pytest.raises(ValueError, match="cannot delete"):
        rs.fuse(lambda x: x.__delitem__(0))(x)
