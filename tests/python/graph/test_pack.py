import itertools

import numpy as np
import pytest

import restride as rs


def test_buffers_that_are_live_together_share_no_byte():
    random = np.random.default_rng(0)
    lower = random.integers(0, 30, 40)
    rows = np.stack([lower, lower + random.integers(1, 9, 40), random.integers(1, 99, 40), lower * 0 + 8], 1)
    offsets = rs.pack(rows, time_limit=0)
    assert all(offset % 8 == 0 for offset in offsets)
    for (a, at), (b, bt) in itertools.combinations(zip(rows, offsets, strict=True), 2):
        assert a[1] <= b[0] or b[1] <= a[0] or at + a[2] <= bt or bt + b[2] <= at


def test_lifetimes_are_half_open():
    assert rs.pack([(0, 1, 8), (1, 2, 8)], capacity=8) == [0, 0]
    assert rs.pack([]) == []


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([(0, 2, 8), (1, 2, 8)], 15), ValueError, "15"),
        (([(0, 1, 8), (0, 1)],), ValueError, r"buffer 1 must be \(lower, upper, size\)"),
        (([(0, 1, 0.5)],), TypeError, "buffer 0 must be a sequence of integers"),
        (([(0, 1, -1)],), ValueError, "-1"),
        ((None,), TypeError, "buffers must be a sequence"),
        (([], 1.5), TypeError, "capacity must be an integer"),
        (([], None, "long"), TypeError, "time_limit must be a number"),
    ],
)
def test_errors(arguments, error, message):
    with pytest.raises(error, match=f"^pack: .*{message}"):
        rs.pack(*arguments)
