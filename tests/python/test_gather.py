"""`take` and `repeat` with lists that are too long to compile."""

import numpy as np
import pytest
from checks import assert_fresh, assert_same, count_passes, numbered

import restride as rs

INDICES = np.random.default_rng(0).integers(-50, 50, 900)


@pytest.mark.parametrize("row_bytes", [1, 2, 3, 4, 8, 12, 16, 17, 1000])
def test_rows_of_any_length_need_no_plan(row_bytes):
    x = numbered(3, 50, row_bytes, dtype=np.uint8)[::-1]
    assert count_passes(lambda: rs.take(x, INDICES, 1)) == 0
    result = rs.take(x, INDICES, 1)
    assert_same(result, np.take(x, INDICES, 1))
    assert_fresh(result, x)


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("view", ["x", "x.T", "x[::-1, :, ::2]", "np.broadcast_to(x[0], x.shape)"])
def test_any_strides(view, axis):
    x = eval(view, {"np": np, "x": numbered(50, 51, 102, dtype=np.int8)})
    indices = INDICES.reshape(3, 300)
    assert_same(rs.take(x, indices, axis), np.take(x, indices, axis))


def test_a_short_list_gets_a_plan_once_it_comes_again():
    x, indices = numbered(53, 2), INDICES[:40]
    assert [count_passes(lambda: assert_same(rs.take(x, indices, 0), x[indices])) for _ in range(3)] == [
        0,
        1,
        1,
    ]


@pytest.mark.parametrize("mode", ["wrap", "clip"])
def test_modes(mode):
    assert_same(rs.take(numbered(7), INDICES, mode=mode), np.take(numbered(7), INDICES, mode=mode))


def test_out_may_be_strided_or_the_input_or_the_indices():
    x, indices = numbered(900, dtype=np.int64), INDICES.copy()
    expected = x[INDICES]
    assert_same(rs.take(x, indices, out=np.zeros((900, 2), np.int64)[:, 1]), expected)
    assert_same(rs.take(x, indices, out=indices), expected)
    assert_same(rs.take(x, INDICES, out=x), expected)


def test_a_bad_index_writes_nothing():
    out = np.zeros(901, np.int32)
    with pytest.raises(IndexError, match=r"^take: index 50 is out of bounds for axis 0 of shape \(50,\)"):
        rs.take(numbered(50), [*INDICES, 50], out=out)
    assert not out.any()


def test_a_tensor_keeps_its_layout():
    x = numbered(1, 50, 2, 2)
    result = rs.take(rs.reorder(x, "nChw8c"), INDICES, 1)
    assert result.layout == "nChw8c"
    assert_same(result.data, rs.reorder(np.take(x, INDICES, 1), "nChw8c").data)


@pytest.mark.parametrize("counts", [INDICES % 4, INDICES > 0, (INDICES % 4).tolist(), INDICES % 2 * 200])
def test_repeat(counts):
    x = numbered(2, 900)
    for result in rs.repeat(x, counts, 1), rs.fuse(lambda x: np.repeat(x, counts, 1))(x):
        assert_same(result, np.repeat(x, counts, 1))


def test_repeat_refuses_a_negative_count():
    with pytest.raises(ValueError, match=r"^repeat: the count -\d+ is negative"):
        rs.repeat(numbered(900), INDICES)


def test_a_fused_function_leaves_them_to_numpy_unless_the_rows_are_long():
    fused = rs.fuse(lambda x: x[INDICES])
    for columns, passes in (2, 0), (5000, 1):
        x = numbered(50, columns)
        assert_same(fused(x), x[INDICES])
        assert count_passes(lambda x=x: fused(x)) == passes
