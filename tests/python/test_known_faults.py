"""Inputs on which other libraries have shipped wrong results."""

import numpy as np
import pytest
from checks import assert_one_pass, assert_same, numbered, random_bits

import restride as rs


@pytest.mark.parametrize(
    ("values", "mode", "widths", "expected"),
    [
        ([1, 2], "reflect", (2, 0), [1, 2, 1, 2]),
        ([0, 1, 2, 3], "wrap", (5, 2), [3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1]),
        ([0, 1, 2, 3], "reflect", (-3, 3), [3, 3, 3, 3]),
        ([0, 1, 2, 3], "wrap", (-2, 3), [2, 3, 2, 3, 2]),
    ],
)
def test_wide_and_negative_pads(values, mode, widths, expected):
    assert rs.pad(values, widths, mode).tolist() == expected


def test_consecutive_pads_do_not_add():
    assert rs.fuse(lambda x: rs.pad(rs.pad(x, (0, -1)), (0, 1)))(numbered(3)).tolist() == [1, 2, 0]


def test_split_and_concatenate_do_not_cancel():
    @rs.fuse
    def reorder_parts(x):
        first, second, third = rs.split(x, sizes=[2, 2, 3])
        return np.concatenate([second, first, third])

    assert reorder_parts(np.arange(7)).tolist() == [2, 3, 0, 1, 4, 5, 6]


@pytest.mark.parametrize("size", [4, 2_000_000])
def test_concatenate_onto_its_inputs(size):
    b = np.arange(size)
    rs.concatenate([b[size // 2 :], b[: size // 2]], out=b)
    assert_same(b, np.roll(np.arange(size), size // 2))


def test_empty_operands():
    assert_same(rs.concatenate([numbered(2, 3), numbered(2, 0)], 1), numbered(2, 3))
    assert rs.roll(numbered(0, 3), 10).shape == rs.roll(numbered(0, 3), 10, 0).shape == (0, 3)


def test_mismatched_and_overflowing_shapes_write_nothing():
    out = np.zeros((2, 2), np.int32)
    with pytest.raises(ValueError, match=r"^concatenate: input 1 has shape \(1, 5\)"):
        rs.concatenate([numbered(1, 2), numbered(1, 5)], out=out)
    assert not out.any()
    with pytest.raises(ValueError, match=r"^broadcast_to: .*4611686018427387906"):
        rs.broadcast_to(np.float32(1), (2**62 + 2,))


def test_blocked_channels_that_do_not_fill_their_blocks():
    a, b = numbered(1, 24, 3, 2), -numbered(1, 24, 3, 2)
    joined = rs.concatenate([rs.reorder(a, "nChw16c"), rs.reorder(b, "nChw16c")], 1)
    assert_same(rs.reorder(joined, "nchw"), np.concatenate([a, b], 1))

    x = numbered(1, 17, 9, 5, dtype=np.float32)
    out = rs.Tensor(np.full((1, 3, 9, 5, 8), np.nan, np.float32), "nChw8c", x.shape)
    rs.reorder(rs.reorder(x, "nChw16c"), "nChw8c", out=out)
    assert_same(np.asarray(out), x)
    assert not out.data[:, 2, :, :, 1:].any()


def test_odd_strides():
    memory = random_bits((400,), np.uint8)
    for strides in (37, 0, 5), (40, -(2**40) + 3, 4):
        x = np.lib.stride_tricks.as_strided(memory.view(np.int32), (6, 1, 5), strides)
        assert_same(rs.transpose(x), x.T.copy())


def test_a_cached_plan_is_not_reused_for_other_memory():
    memory = random_bits((2000,), np.uint8)
    flip = rs.fuse(lambda x: x[::-1].T)
    for shape, offset, strides in [
        ((8, 9), 0, None),
        ((8, 9), 1, None),
        ((8, 9), 0, (4, 32)),
        ((18, 9), 0, None),
    ]:
        x = np.ndarray(shape, np.float32, memory, offset, strides)
        assert_same(flip(x), x[::-1].T)


def test_30000_inputs():
    parts = list(numbered(30_000, 2))
    assert_same(rs.concatenate(parts), numbered(60_000))
    assert_one_pass(np.stack, parts)


def test_rank_22():
    assert_one_pass(lambda x: x.T, random_bits((2,) * 22, np.uint8))
