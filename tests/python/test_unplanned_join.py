"""`concatenate` and `stack` of small arrays, whose shapes may never come again."""

import itertools

import numpy as np
import pytest
from checks import assert_fresh, assert_same, count_passes, numbered

import restride as rs

NEW_EXTENTS = itertools.count(301)  # so that no test repeats another's call


def ragged(axis, extents, dtype=np.int16):
    shape = [3, next(NEW_EXTENTS), 2] if axis % 3 == 2 else [3, 2, next(NEW_EXTENTS)]
    shapes = [[n if i == axis % 3 else own for i, own in enumerate(shape)] for n in extents]
    return [(numbered(*shape) + 7 * i).astype(dtype) for i, shape in enumerate(shapes)]


def unplanned(join, *args, **kwargs):
    results = []
    assert count_passes(lambda: results.append(join(*args, **kwargs))) == 0
    return results[0]


@pytest.mark.parametrize("dtype", ["u1", "f4", "c16", "S3", "M8[s]"])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_ragged_arrays_need_no_plan(axis, dtype):
    arrays = ragged(axis, [0, 2, 0, 1, 0], dtype)[1 if axis < 0 else 0 : 4]
    result = unplanned(rs.concatenate, arrays, axis)
    assert_same(result, np.concatenate(arrays, axis))
    assert_fresh(result, *arrays)


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_nor_does_a_stack(axis):
    arrays = ragged(0, [2] * 3)
    assert_same(unplanned(rs.stack, arrays, axis), np.stack(arrays, axis))


@pytest.mark.parametrize("axis", [0, 1])
def test_threads_may_start_in_the_middle_of_any_input(axis):
    arrays = ragged(axis, np.random.default_rng(axis).integers(0, 9, 700))
    assert_same(unplanned(rs.concatenate, arrays, axis), np.concatenate(arrays, axis))


def test_shapes_get_a_plan_once_they_come_again():
    arrays = ragged(0, [1, 2])
    assert [count_passes(lambda: rs.concatenate(arrays)) for _ in range(3)] == [0, 1, 1]


def test_out_may_be_strided_or_hold_the_inputs():
    x = numbered(next(NEW_EXTENTS), 2)
    expected = np.concatenate([x[5:], x[:5]])
    assert_same(rs.concatenate([x[5:], x[:5]], out=np.empty_like(x)[::-1]).copy(), expected)
    assert rs.concatenate([x[5:], x[:5]], out=x) is x
    assert_same(x, expected)


@pytest.mark.parametrize("odd", ["x[::-1]", "x.T.copy().T", "x.astype('>i2')", "x.tolist()"])
@pytest.mark.parametrize("at", [0, 1])
def test_one_unusual_input_takes_the_long_way(odd, at):
    arrays = ragged(0, [2, 3], np.int64 if "list" in odd else np.int16)
    arrays[at] = eval(odd, {"x": arrays[at]})
    assert_same(rs.concatenate(arrays), np.concatenate(arrays))


def test_tensors_keep_their_kind_their_order_and_their_gradients():
    torch = pytest.importorskip("torch")
    tensors = [torch.from_numpy(x) for x in ragged(1, [1, 4], np.float32)]
    assert torch.equal(unplanned(rs.concatenate, tensors, 1), torch.cat(tensors, 1))
    images = [x[..., None].permute(0, 3, 1, 2) for x in tensors]  # both row-major and channels-last
    images = [x.as_strided(x.shape, (x.stride(0), 1, x.stride(2), 1)) for x in images]
    assert rs.concatenate(images, 2).stride() == rs.concatenate(images, 2).stride()
    tensors = [torch.from_numpy(x) for x in ragged(1, [1, 4], np.float32)]
    tensors[1].requires_grad_()
    rs.concatenate(tensors, 1).sum().backward()
    assert torch.equal(tensors[1].grad, torch.ones_like(tensors[1]))
