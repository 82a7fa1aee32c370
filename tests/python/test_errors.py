"""Bad input gets NumPy's exception type, and a message with the operation, the argument and the values."""

import re

import numpy as np
import pytest
from checks import numbered
from hypothesis import given
from hypothesis import strategies as st
from numpy.exceptions import AxisError

import restride as rs

# Calls on an int32 array `x` of shape (4, 6) that NumPy refuses too, and what our message must hold.
SHARED_ERRORS = [
    (
        "xp.pad(x, [(1, 1)] * 3)",
        ValueError,
        "pad_width must be one value, a pair, or a pair for each of 2 axes",
    ),
    ("xp.pad(x, (1, 2, 3))", ValueError, "not (1, 2, 3)"),
    ("xp.pad(x, 1.5)", TypeError, "pad_width must be an integer, not 1.5"),
    ("xp.pad(x, 1, 'mirror')", ValueError, "not 'mirror'"),
    ("xp.pad(x, 1, 'edge', constant_values=1)", ValueError, "constant_values"),
    ("xp.pad(x[:0], 1, 'wrap')", ValueError, "empty axis 0"),
    ("xp.pad(x, 1, constant_values=float('nan'))", ValueError, "nan"),
    ("xp.pad(x, 1, constant_values=2**40)", OverflowError, "1099511627776"),
    ("xp.pad(x)", TypeError, "pad_width is missing"),
    ("xp.split(x, 3)", ValueError, "(4, 6)"),
    ("xp.array_split(x, 0)", ValueError, "not 0"),
    ("xp.concatenate([])", ValueError, "at least one"),
    ("xp.concatenate([x, x[:, 1:]])", ValueError, "(4, 5)"),
    ("xp.concatenate([x, x[0]])", ValueError, "(6,)"),
    ("xp.concatenate([x, x], 2)", AxisError, "axis 2"),
    ("xp.concatenate(5)", TypeError, "arrays must be a sequence, not 5"),
    ("xp.stack([x, x.T])", ValueError, "(6, 4)"),
    ("xp.transpose(x, (0, 0))", ValueError, "(0, 0)"),
    ("xp.transpose(x, (0, 2))", AxisError, "axis 2"),
    ("xp.transpose(x, (0, 1), 2)", TypeError, "at most 2 positional"),
    ("xp.transpose(x, order=1)", TypeError, "'order'"),
    ("xp.transpose(x, (0, 1), axes=(0, 1))", TypeError, "two values for axes"),
    ("xp.reshape(x, (5, -1))", ValueError, "(5, -1)"),
    ("xp.reshape(x, (2.0, 12))", TypeError, "shape must be a sequence of integers, not (2.0, 12)"),
    ("xp.squeeze(x, 0)", ValueError, "(4, 6)"),
    ("xp.expand_dims(x, 3)", AxisError, "axis 3"),
    ("xp.broadcast_to(x, (4, 7))", ValueError, "(4, 7)"),
    ("xp.tile(x, -1)", ValueError, "-1"),
    ("xp.repeat(x, [1, 2], 0)", ValueError, "(4, 6)"),
    ("xp.roll(x, 1, -3)", AxisError, "axis -3"),
    ("xp.flip(x, 'a')", TypeError, "axis must be an integer or a sequence of them, not 'a'"),
    ("xp.take(x, [4], 0)", IndexError, "4"),
    ("xp.take(x, np.array([0.5]))", TypeError, "indices must be integers"),
    ("xp.take(x, [0], mode='nearest')", ValueError, "not 'nearest'"),
    ("xp.take(x, [[0], [0, 1]])", ValueError, "indices does not make an array"),
    ("xp.flip([[0], [0, 1]])", ValueError, "m does not make an array"),
    ("xp.astype(x, 'float33')", TypeError, "not 'float33'"),
]

OWN_ERRORS = [
    ("xp.slice(x, (0, 4), (4, 3))", (IndexError, ValueError), "(4, 6)"),
    ("xp.slice(x, (0,), (4,))", ValueError, "(4, 6)"),
    ("xp.pad(x, (-3, -2))", ValueError, "(-3, -2)"),
    ("xp.pad(x, 2**64)", OverflowError, "18446744073709551616"),
    ("xp.pad(x, {2: 1})", AxisError, "{2: 1}"),
    ("xp.pad(x, 1, constant_values='a')", TypeError, "constant_values must be a number, not 'a'"),
    ("xp.pad(x, 1, 'reflect', reflect_type='odd')", ValueError, "not 'odd'"),
    ("xp.split(x)", TypeError, "either indices_or_sections or sizes"),
    ("xp.split(x, sizes=[-1, -1])", ValueError, "(-1, -1)"),
    ("xp.concatenate([x, x.astype('f4')])", TypeError, "input 1 has type float32, but input 0 has int32"),
    ("xp.take(x, np.array([2**64 - 1], 'u8'))", IndexError, "18446744073709551615"),
    ("xp.astype(x, 'uint8')", TypeError, "cannot cast int32 to uint8"),
    ("xp.reshape(x, -1, copy=False)", ValueError, "always a copy"),
    ("xp.copy(x, 'F')", ValueError, "not 'F'"),
    ("xp.copy(None)", TypeError, "a must be an array, not None"),
    ("xp.depth_to_space(x, 2)", ValueError, "(4, 6)"),
    ("xp.space_to_depth(x[None, None], 2, 'RCD')", ValueError, "not 'RCD'"),
    ("xp.reorder(x, 'nhwc')", ValueError, "nhwc"),
    ("xp.fill(x, [1, 2])", ValueError, "(2,)"),
    ("xp.fill(x, 2**31)", OverflowError, "2147483648"),
    ("xp.fill(x, np.zeros(6))", TypeError, "cannot cast float64 to int32"),
    ("xp.set_num_threads(0)", ValueError, "not 0"),
    ("xp.set_pool_limit(-1)", ValueError, "not -1"),
    ("xp.fuse(3)", TypeError, "not int"),
]


def run(call, xp, x):
    return eval(call, {"xp": xp, "np": np, "x": x})


@pytest.mark.parametrize(("call", "error", "detail"), SHARED_ERRORS + OWN_ERRORS)
def test_eager_error(call, error, detail):
    x = numbered(4, 6)
    with pytest.raises(error, match=re.escape(detail)) as raised:
        run(call, rs, x)
    assert str(raised.value).startswith(call[3 : call.index("(")] + ": ")
    assert (x == numbered(4, 6)).all()


@pytest.mark.parametrize(
    ("call", "error"),
    [row[:2] for row in SHARED_ERRORS]
    + [
        ("x[4]", IndexError),
        ("x[::0]", ValueError),
        ("x[0, 0, 0]", IndexError),
        ("x[1.0]", IndexError),
        ("len(x[0, 0, ...])", TypeError),
    ],
)
def test_a_fused_function_raises_what_numpy_does(call, error):
    with pytest.raises(error) as plain:
        run(call, np, numbered(4, 6))
    with pytest.raises(error) as fused:
        rs.fuse(lambda x: run(call, np, x))(numbered(4, 6))
    assert str(fused.value) == str(plain.value)


def test_a_failed_allocation_is_a_memory_error():
    with pytest.raises(MemoryError):
        rs.broadcast_to(np.float32(1), (2**58,))


def test_a_list_that_contains_itself():
    nest = []
    nest.append(nest)
    with pytest.raises(RecursionError):
        rs.fuse(len)(nest)


EXTREMES = st.sampled_from([-(2**63), 2**63 - 1, 2**63, 2**62, -(2**62), 10**30])
SCALARS = (
    st.integers(-7, 7)
    | EXTREMES
    | st.sampled_from([None, 1.5, "a", b"", True, ..., np.int8(1), np.zeros(()), numbered(2)])
)
JUNK = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.integers(-3, 3), inner, max_size=2),
    max_leaves=5,
)
OPERATIONS = """array_split astype broadcast_to concatenate copy depth_to_space expand_dims fill flip pad
    reorder repeat reshape roll slice space_to_depth split squeeze stack take tile transpose""".split()


@given(st.sampled_from(OPERATIONS), st.lists(JUNK, min_size=1, max_size=3))
def test_any_arguments_give_a_result_or_an_error(name, arguments):
    try:
        result = getattr(rs, name)(numbered(4, 6), *arguments)
    except (TypeError, ValueError, IndexError, OverflowError, MemoryError):
        return
    assert isinstance(result, np.ndarray | list | rs.Tensor)
