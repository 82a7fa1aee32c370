"""Inputs and assertions that the tests share."""

import math

import numpy as np

import restride as rs


def numbered(*shape, dtype=np.int32):
    """An array whose elements count from 1, so that none equals a default pad value."""
    return np.arange(1, math.prod(shape) + 1).astype(dtype).reshape(shape)


def random_bits(shape, dtype, seed=0):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, np.random.default_rng(seed).integers(0, 256, size, np.uint8))


def assert_same(actual, expected):
    """Equal in structure, shapes, types and bits."""
    if isinstance(expected, dict):
        assert type(actual) is type(expected)
        assert list(actual) == list(expected)
        assert_same(list(actual.values()), list(expected.values()))
    elif isinstance(expected, list | tuple):
        assert type(actual) is type(expected)
        for actual_part, expected_part in zip(actual, expected, strict=True):
            assert_same(actual_part, expected_part)
    elif isinstance(expected, np.ndarray | np.generic):
        assert isinstance(actual, np.ndarray | np.generic)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        if actual.tobytes() != expected.tobytes():
            np.testing.assert_array_equal(actual, expected)
            raise AssertionError("the values are equal, but their bits are not")
    else:
        assert type(actual) is type(expected)
        assert actual == expected


def assert_fresh(results, *inputs):
    for result in results if isinstance(results, list | tuple) else [results]:
        assert type(result) is np.ndarray
        assert result.flags.c_contiguous
        assert result.flags.writeable
        assert result.ctypes.data % 64 == 0
        assert not any(np.may_share_memory(result, x) for x in inputs)


def decoy(x):
    """Zeros at another address, with the type, shape and strides of `x`."""
    if type(x) is not np.ndarray or x.size == 0:
        return x
    low, high = np.lib.array_utils.byte_bounds(x)
    return np.ndarray(x.shape, x.dtype, np.zeros(high - low, np.uint8), x.ctypes.data - low, x.strides)


def first_and_repeated(call, *inputs):
    """The result of a first call, and of one that can use what earlier calls on other arrays have left."""
    first = call(*inputs)
    call(*map(decoy, inputs))
    call(*map(decoy, inputs))
    return first, call(*inputs)


def assert_one_pass(function, *inputs):
    """`function` is recorded whole, and both fused and planned it gives what it does on plain arrays."""
    expected = function(*inputs)
    plan = rs.plan(function, *inputs)
    assert plan.passes == 1, plan.explain()
    assert_same(first_and_repeated(rs.fuse(function), *inputs), (expected, expected))
    results = plan(*inputs)
    assert_same(results, expected)
    assert_fresh(results, *inputs)


def assert_fuse_changes_nothing(function, *inputs):
    """The results are the same with and without `fuse`, and so is what happens to the inputs."""
    fused, plain_inputs = rs.fuse(function), [x.copy() for x in inputs]
    expected = function(*plain_inputs)
    for fused_inputs in [[x.copy() for x in inputs] for _ in range(3)]:  # the later calls follow the tape
        assert_same(fused(*fused_inputs), expected)
        assert_same(fused_inputs, plain_inputs)


def count_passes(call):
    """How many plans `call` runs, not counting frozen ones."""

    def lookups():
        info = rs.info()
        return info["plan_cache_hits"] + info["plan_cache_misses"]

    before = lookups()
    call()
    return lookups() - before
