import ml_dtypes
import numpy as np
import pytest
from checks import assert_fuse_changes_nothing, assert_one_pass, assert_same, numbered
from hypothesis import given
from hypothesis import strategies as st

import restride as rs

MODES = ["edge", "reflect", "symmetric", "wrap"]


def source_indices(n, before, after, mode):
    c = np.arange(-before, n + after)
    if mode == "edge" or n == 1:
        return np.clip(c, 0, n - 1)
    period = {"wrap": n, "reflect": 2 * (n - 1), "symmetric": 2 * n}[mode]
    c %= period
    return np.where(c < n, c, period - c - (mode == "symmetric"))


@given(st.data(), st.lists(st.integers(1, 5), min_size=1, max_size=3), st.sampled_from(MODES))
def test_any_widths_follow_the_formula(data, shape, mode):
    expected = x = numbered(*shape)
    widths = []
    for axis, n in enumerate(shape):
        before = data.draw(st.integers(1 - n, 17))
        after = data.draw(st.integers(1 - n - min(before, 0), 17))
        widths.append((before, after))
        kept = np.arange(-min(before, 0), n + min(after, 0))
        expected = expected.take(kept[source_indices(len(kept), max(before, 0), max(after, 0), mode)], axis)
    assert_same(rs.pad(x, widths, mode), expected)


@pytest.mark.parametrize(
    "widths",
    [
        1,
        np.int16(2),
        (1,),
        (1, 2),
        [[1, 2]],
        [[1], [2]],
        [(0, 1), [2, 3]],
        np.array([[0, 1], [2, 3]]),
        np.array(1),
    ],
    ids=repr,
)
def test_widths_broadcast_as_in_numpy(widths):
    x = numbered(2, 3)
    assert_same(rs.pad(x, widths), np.pad(x, widths))
    assert_one_pass(lambda x: np.pad(x, widths), x)


def test_widths_by_axis():
    x = numbered(2, 3, 4)
    assert_same(rs.pad(x, {0: 1, -1: (2, 3)}), np.pad(x, [(1, 1), (0, 0), (2, 3)]))


@pytest.mark.parametrize(
    "values", [7, (7, 8), [[7], [8]], [(1, 2), (3, 4)], np.array([[1, 2], [3, 4]]), True], ids=repr
)
def test_values_broadcast_as_in_numpy(values):
    x = numbered(2, 3)
    assert_same(rs.pad(x, (1, 2), constant_values=values), np.pad(x, (1, 2), constant_values=values))
    assert_one_pass(lambda x: np.pad(x, (1, 2), constant_values=values), x)


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        (np.int64, 2**53 + 1, 2**53 + 1),
        (np.uint64, 2**64 - 1, 2**64 - 1),
        (np.int8, 2.5, 2),
        (np.int8, np.float32(-2.5), -2),
        (np.float32, -0.0, -0.0),
        (np.float32, 10**30, 1e30),
        (np.float16, -np.inf, -np.inf),
        (ml_dtypes.bfloat16, 1 + 2**-8, 1),
        (ml_dtypes.bfloat16, 1 + 3 * 2**-8, 1 + 2**-6),
        (ml_dtypes.float8_e4m3fn, 1.5, 1.5),
        (np.complex64, 1 + 2j, 1 + 2j),
        (np.bool_, 2, True),
        (">i2", 258, 258),
        ("U2", "ab", "ab"),
        ("M8[s]", np.datetime64("2020-01-02"), "2020-01-02T00:00:00"),
        ("m8[s]", np.timedelta64(2, "m"), 120),
    ],
)
def test_the_value_is_converted_once(dtype, value, expected):
    assert_same(rs.pad(np.zeros(0, dtype), (1, 0), constant_values=value), np.array([expected], dtype))


def test_a_pair_of_values_does_not_meet_in_a_double():
    assert rs.pad(np.zeros(0, np.int64), 1, constant_values=(2**53 + 1, 0.5)).tolist() == [2**53 + 1, 0]


def test_a_nan_keeps_its_payload():
    signalling = np.array([0x7FA00123], np.uint32).view(np.float32)
    assert_same(rs.pad(signalling[:0], (0, 1), constant_values=signalling[0]), signalling)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        (np.uint8, -1),
        (np.uint8, np.int64(256)),
        (np.int64, 2**63),
        (np.int64, 2**64),
        (np.float16, 1e6),
        (">u2", np.int32(-1)),
        (">f2", 1e6),
        (ml_dtypes.float8_e4m3fn, 1000),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_value_out_of_range_is_an_error(dtype, value):
    with pytest.raises(OverflowError, match=r"^pad: .*range"):
        rs.pad(np.zeros(1, dtype), 1, constant_values=value)


@pytest.mark.parametrize(
    ("dtype", "value"), [(np.uint8, -1), (np.uint8, 300), (np.float16, 1e6), (np.float32, None)]
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_numpys_pad_keeps_its_own_conversions(dtype, value):
    assert_one_pass(lambda x: np.pad(x, 1, constant_values=value), np.zeros(1, dtype))


@pytest.mark.parametrize("dtype", ["U2", "S1", "M8[s]", "i2,f4", ml_dtypes.float8_e8m0fnu])
def test_the_default_value_is_numpys(dtype):
    x = np.zeros(2, dtype)
    assert_same(rs.pad(x, 1), np.pad(x, 1))
    assert_fuse_changes_nothing(lambda x: np.pad(x, 1), x)


def test_numpys_pad_still_refuses_negative_widths():
    with pytest.raises(ValueError, match="negative"):
        rs.fuse(lambda x: np.pad(x, -1))(numbered(4))


@pytest.mark.parametrize("dtype", ["V4", "V12", [("a", "V2"), ("b", "i2")], "S4", "M8[s]"])
def test_the_default_value_is_numpys_for_raw_bytes_too(dtype):
    x = np.zeros(2, dtype)
    x.view(np.uint8)[:] = 7
    assert_same(rs.pad(x, 1), np.pad(x, 1))
