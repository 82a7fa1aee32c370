"""Sizes at which 32-bit indices fail. The slow tests need 9 GB of memory."""

import numpy as np
import pytest

import restride as rs

COUNTS = [2**31 - 8, 2**31 + 8, 2**32]


@pytest.mark.slow
@pytest.mark.parametrize("count", COUNTS)
def test_huge_flip(count):
    x = np.zeros(count, np.uint8)
    marks = np.array([0, 1, 2**30, 2**31 - 9, count - 1])
    x[marks] = [1, 2, 3, 4, 5]
    flipped = rs.flip(x)
    assert (flipped[count - 1 - marks] == x[marks]).all()
    assert np.count_nonzero(flipped) == np.count_nonzero(x[np.unique(marks)])


@pytest.mark.slow
@pytest.mark.parametrize("count", COUNTS)
def test_huge_transpose_of_a_broadcast(count):
    column = np.arange(8, dtype=np.uint8)[:, None]
    rows = rs.fuse(lambda column: np.broadcast_to(column, (8, count // 8)).T)(column)
    words = rows.view(np.uint64)
    assert words.min() == words.max() == column.ravel().view(np.uint64)[0]


def test_a_small_view_of_a_huge_array(tmp_path):
    sparse = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=(5, 2**31))
    sparse[:, -3:] = np.arange(15).reshape(5, 3)
    expected = np.arange(15).reshape(5, 3)[::-1].T.tolist()
    assert rs.transpose(sparse[::-1, -3:]).tolist() == expected
    assert rs.fuse(lambda x: x[::-1, -3:].T)(sparse).tolist() == expected
