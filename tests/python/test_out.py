"""Writing into the caller's memory."""

import numpy as np
import pytest
from checks import assert_same, numbered

import restride as rs


def eagerly(x, out):
    return rs.transpose(x, out=out)


def fused(x, out):
    return rs.fuse(np.transpose)(x, out=out)


def planned(x, out):
    return rs.plan(np.transpose, x)(x, out=out)


@pytest.fixture(params=[eagerly, fused, planned])
def transpose(request):
    return request.param


def test_only_the_elements_of_out_are_written(transpose):
    x, memory = numbered(20, 30), np.full((62, 25), -1, np.int32)
    expected = memory.copy()
    expected[60:0:-2, 2:22] = x.T
    out = memory[60:0:-2, 2:22]
    assert transpose(x, out) is out
    assert_same(memory, expected)


@pytest.mark.parametrize("n", [3, 700])
def test_an_overlapping_input_is_read_first(transpose, n):
    x = numbered(n, n)
    transpose(x, x)
    assert_same(x, numbered(n, n).T)


@pytest.mark.parametrize(
    ("make_out", "error", "message"),
    [
        (lambda memory: memory[:, :2].T, ValueError, r"out has shape \(2, 3\), but the result has \(3, 2\)"),
        (
            lambda memory: memory[:, :2].view(np.float32),
            TypeError,
            "out has type float32, but the result has int32",
        ),
        (lambda memory: memory[:, :2].view(">i4"), TypeError, "out has type >i4, but the result has int32"),
        (lambda memory: np.broadcast_to(memory[:, :2], (3, 2)), ValueError, "out is read-only"),
        (lambda memory: np.ndarray((3, 2), np.int32, memory, strides=(4, 4)), ValueError, "overlaps itself"),
        (lambda memory: np.ma.masked_array(memory[:, :2]), TypeError, "out is a MaskedArray"),
        (lambda memory: 3, TypeError, "out must be an array, not int"),
    ],
)
def test_a_bad_out_is_refused(transpose, make_out, error, message):
    memory = np.zeros((3, 4), np.int32)
    with pytest.raises(error, match=r"^(transpose|fuse|plan): .*" + message):
        transpose(numbered(2, 3), make_out(memory))
    assert not memory.any()


@pytest.fixture(params=["eager", "fused", "planned"])
def halve(request):
    def function(x):
        return np.split(x, 2)

    return {
        "eager": lambda x, out: rs.split(x, 2, out=out),
        "fused": rs.fuse(function),
        "planned": rs.plan(function, numbered(6)),
    }[request.param]


def test_outs_may_interleave(halve):
    memory = np.zeros(6, np.int32)
    halve(numbered(6), out=(memory[::2], memory[1::2]))
    assert memory.tolist() == [1, 4, 2, 5, 3, 6]


def test_outs_may_swap_their_inputs(halve):
    x = numbered(6)
    halve(x, out=[x[3:], x[:3]])
    assert x.tolist() == [4, 5, 6, 1, 2, 3]


def test_none_among_outs_gets_a_new_array(halve):
    out = np.zeros(3, np.int32)
    first, second = halve(numbered(6), out=[None, out])
    assert second is out
    assert (first.tolist(), out.tolist()) == ([1, 2, 3], [4, 5, 6])


@pytest.mark.parametrize(
    ("make_outs", "message"),
    [
        (lambda memory: [memory[:3], memory[2:5]], "overlap"),
        (lambda memory: [memory[:3], memory[3:5]], r"out has shape \(2,\)"),
        (lambda memory: [memory[:3]], "out has a sequence of 1 where the result has a sequence of 2"),
        (lambda memory: memory, "out has an array where the result has a sequence of 2"),
    ],
)
def test_nothing_is_written_if_any_out_is_bad(halve, make_outs, message):
    memory = np.zeros(6, np.int32)
    with pytest.raises(ValueError, match=r"^(split|fuse|plan): .*" + message):
        halve(numbered(6), out=make_outs(memory))
    assert not memory.any()


def test_one_plan_serves_outs_of_many_strides():
    x = numbered(3, 4)
    plan = rs.plan(np.flip, x)
    for step in [*range(1, 13), 1, 2]:
        assert_same(plan(x, out=np.zeros((3, 4 * step), x.dtype)[:, ::step]), np.flip(x))


def test_fused_out_takes_the_results_of_arithmetic_too():
    x, out = numbered(4), {"moved": np.zeros(4, np.int32), "sum": np.zeros((), np.int64), "rest": None}
    result = rs.fuse(lambda x: {"moved": x[::-1] * 2, "sum": x.sum(), "rest": "text"})(x, out=out)
    assert (out["moved"].tolist(), out["sum"], result["rest"]) == ([8, 6, 4, 2], 10, "text")


def test_a_function_with_its_own_out_gets_the_argument():
    @rs.fuse
    def function(x, out=None):
        out[:2] = x[::-1]

    out = np.zeros(3, np.int32)
    assert function(numbered(2), out=out) is None
    assert out.tolist() == [2, 1, 0]
