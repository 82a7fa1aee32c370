"""A call that repeats an earlier one takes a short cut. One that only resembles it must not."""

import contextlib
import gc
import itertools
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from checks import assert_fresh, assert_same, count_passes, numbered

import restride as rs

ENOUGH = 4  # calls, after which all that can be remembered is

# Neighbours differ in one thing. `x` and `y` have shape (4, 4).
NEAR_MISSES = """
xp.copy(x); xp.copy(x.T); xp.copy(x[:3]); xp.copy(x.view("u4")); xp.copy(x.view(">i4")); xp.copy(x.view("f4"))
xp.copy(x.view("M8[s]")); xp.copy(x.view("M8[D]")); xp.copy(x.view("M8[2D]")); xp.copy(x.view(">M8[2D]"))
xp.copy(x.view("V4")); xp.copy(x.view("S4")); xp.copy(x.view("S2")[:, ::2]); xp.copy(x.view("S1")[:, ::4])
xp.copy(x.view([("a", "i4")])); xp.copy(x.view([("b", "i4")])); xp.copy(x.view(("i4", "i2,i2")))
xp.copy([x, y]); xp.stack([x, y]); xp.stack([y, x]); xp.stack([x, x]); xp.stack([x, y], 1); xp.stack(x)
xp.flip(x, 0); xp.flip(x, 1); xp.flip(x, None); xp.flip(x, ()); xp.flip(x, np.int8(1)); xp.flip(x, np.int8(0))
xp.pad(x, (1, 2)); xp.pad(x, ((1,), (2,))); xp.pad(x, np.array([1, 2])); xp.pad(x, np.array([2, 1]))
xp.pad(x, 1, "edge"); xp.pad(x, 1, "wrap"); xp.pad(x, 1, mode="edge"); xp.pad(x, 1, constant_values=1)
xp.pad(f, 1, constant_values=0.0); xp.pad(f, 1, constant_values=-0.0); xp.pad(f, 1, constant_values=True)
xp.pad(f, 1, constant_values=np.float32(2)); xp.pad(f, 1, constant_values=np.float32(2).view("i4"))
xp.pad(x, 1, constant_values=y[0, 0, ...]); xp.pad(x, 1, constant_values=y[0, 0])
xp.roll(x, shift=1, axis=0); xp.roll(x, axis=1, shift=0); xp.roll(a=x, shift=1); xp.roll(x, 2**40 + 1)
xp.take(x, y % 4, 0); xp.take(x % 4, x % 4, 0); xp.take(x, [1], 0); xp.take(x, 1, 0); xp.take(x, [[1]], 0)
xp.astype(x, float); xp.astype(x, np.float32); xp.astype(x, "f2"); xp.astype(x, np.dtype("f4"))
xp.split(x, 2); xp.split(x, [2]); xp.split(x, [2, 4]); xp.split(x, 1)
x[0, 1:]; x[0, :1]; x[(0, 1), :]; x[[0, 1]]; x[None]; x[...]; x[True]; x[1]
"""


def arrays(seed):
    x, y = np.random.default_rng(seed).integers(0, 100, (2, 4, 4), np.int32)
    return {"x": x, "y": y, "f": x.astype(np.float32)}


@pytest.mark.parametrize("line", NEAR_MISSES.strip().splitlines())
def test_similar_calls_are_told_apart(line):
    def evaluate(code, xp, **names):
        return eval(code, {"np": np, "xp": xp}, names)

    fused = rs.fuse(evaluate)
    for seed, code in enumerate(code for code in line.split("; ") for _ in range(ENOUGH)):
        expected = evaluate(code, np, **arrays(seed))
        for function, xp in (evaluate, rs), (fused, np):
            assert_same(function(code, xp, **arrays(seed)), expected)


@pytest.mark.parametrize("flip", [rs.flip, rs.fuse(np.flip), rs.fuse(rs.flip)])
def test_a_repeated_call_makes_a_new_result_in_one_pass(flip):
    inputs = [numbered(3, 5) + i for i in range(ENOUGH)]
    results = [flip(x) for x in inputs]
    assert_same(results, [np.flip(x) for x in inputs])
    assert_fresh(results[-1], *inputs, *results[:-1])
    assert count_passes(lambda: flip(inputs[0])) == 1

    rs.clear_plan_cache()
    assert_same(flip(inputs[1]), results[1])
    assert rs.info()["cached_plans"] == 1


@pytest.mark.parametrize("flip", [rs.flip, rs.fuse(np.flip)])
def test_a_repeated_call_keeps_its_plan_in_the_cache(flip):
    hot, others = numbered(3, 5), [np.zeros(length) for length in range(300, 2500)]
    rs.clear_plan_cache()
    before = rs.info()["plan_cache_misses"]
    for other in others:
        flip(hot), rs.roll(other, [1] * 257)  # too long a list to be remembered
    assert rs.info()["plan_cache_misses"] == before + 1 + len(others)


@pytest.mark.parametrize("flip", [rs.flip, rs.fuse(np.flip)])
def test_a_repeated_call_still_checks_out(flip):
    x = numbered(3, 5)
    for out in np.zeros((ENOUGH, 3, 5), x.dtype):
        assert flip(x, out=out) is out
        assert_same(out, np.flip(x))
    assert_same(flip(out, out=out), x)
    assert_same(flip(x, out=np.zeros((5, 3), x.dtype).T), np.flip(x))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        flip(x, out=out)
    assert_same(out, x)


def test_a_repeated_call_may_give_a_tensor():
    for reorder in rs.reorder, rs.fuse(rs.reorder):
        for i in range(ENOUGH):
            x = numbered(1, 3, 2, 2) + i
            result = reorder(x, "nChw8c")
            assert (result.layout, result.data.shape) == ("nChw8c", (1, 1, 2, 2, 8))
            assert_same(np.asarray(result), x)


def test_a_repeated_fill_reads_its_value():
    out = np.zeros(3, np.int32)
    for i in range(ENOUGH):
        for value in 7, np.int32(i), np.array(i + 1, np.int32), np.full(3, i + 2, np.int32), [i, i, i]:
            assert_same(rs.fill(out, value), np.full(3, value, np.int32))


def test_a_function_may_change_its_mind_at_any_step():
    def function(a, b, choices):
        a, b = (a.T, b) if choices[0] else (b, a.T)
        joined = np.concatenate([a, b[::-1] if choices[1] else b])
        parts = np.split(joined, 2, 1) if choices[2] else [joined, b]
        return parts[::-1] if choices[3] else parts[0]

    fused, random = rs.fuse(function), np.random.default_rng(0)
    for choices in random.integers(0, 2, (40, 4)).tolist():
        for _ in range(random.integers(1, ENOUGH + 1)):
            a, b = random.random((2, 4, 4))
            assert_same(fused(a, b, choices), function(a, b, choices))


def test_shapes_may_take_turns():
    def function(x):
        return np.roll(x, 1, 0).T

    fused = rs.fuse(function)
    for i, rows in enumerate([1, 2, 3] * ENOUGH + list(range(1, 80)) * ENOUGH):
        assert_same(fused(numbered(rows, 2) + i), function(numbered(rows, 2) + i))


def test_short_tapes_are_kept_for_dozens_of_shapes_and_long_ones_for_a_few():
    @rs.fuse
    def function(x, steps):
        for _ in range(steps):
            x = np.roll(x, 1)

    dtype = np.dtype("M8[s]")
    inputs = [np.zeros(length, dtype) for length in range(1, 49)]
    before = sys.getrefcount(dtype)

    def count_tapes(steps):  # each step on a tape refers to the type
        for x in inputs:
            function(x, steps)
        return round((sys.getrefcount(dtype) - before) / (steps + 1))

    assert count_tapes(10) == len(inputs)
    assert count_tapes(1000) == 4


def test_a_value_that_was_written_is_not_taken_from_the_tape():
    def function(x, writes):
        y = np.roll(x, 1)
        if writes:
            y[0] = -1
        return y[::-1]

    fused = rs.fuse(function)
    for i, writes in enumerate([False] * ENOUGH + [True] * ENOUGH + [False]):
        assert_same(fused(numbered(5) + i, writes), function(numbered(5) + i, writes))


def test_a_captured_array_is_read_on_every_call():
    border = np.zeros(2, np.int32)
    fused = rs.fuse(lambda x: np.concatenate([border, x])[::-1])
    for i in range(ENOUGH):
        border[:] = i
        assert fused(numbered(1)).tolist() == [1, i, i]


@pytest.mark.parametrize("kind", [np.array, list])
def test_a_long_list_of_indices_is_read_on_every_call(kind):
    x, indices = numbered(50, 3), kind(np.random.default_rng(0).integers(0, 49, 3000).tolist())
    fused = rs.fuse(lambda x: rs.take(x, indices, 0))
    for last in [1] * ENOUGH + [49]:
        indices[-1] = last
        assert_same(fused(x), x[indices])


def test_values_that_outlive_a_call_keep_their_own_arguments():
    kept = []
    fused = rs.fuse(lambda x, keeps: kept.extend([x, x[1:], np.roll(x, 1)] * keeps) or x[::-1])
    for i in range(3 * ENOUGH):
        assert_same(fused(numbered(3) + i, i == ENOUGH), numbered(3)[::-1] + i)
    assert [np.copy(y - ENOUGH).tolist() for y in kept] == [[1, 2, 3], [2, 3], [3, 1, 2]]


def test_an_argument_that_was_exposed_is_recorded_again_in_the_next_call():
    fused = rs.fuse(lambda x, exposes: [np.asarray(x) if exposes else None, np.roll(x, 1)[1:]][1])
    fused(numbered(3), True)
    assert count_passes(lambda: assert_same(fused(numbered(3), False), numbered(2))) == 1


def test_calls_that_are_under_way_together_have_a_tape_each():
    @rs.fuse
    def recursive(x, depth):
        flipped = x[::-1]
        inner = recursive(numbered(3) * depth, depth - 1) if depth else None
        return flipped, inner

    for _ in range(ENOUGH):
        outer, (inner, _) = recursive(numbered(3) + 5, 1)
        assert (outer.tolist(), inner.tolist()) == ([8, 7, 6], [3, 2, 1])

    transposed = rs.fuse(np.transpose)

    def work(seed):
        x = numbered(300, 300) + seed
        return all((transposed(x) == x.T).all() and (rs.transpose(x) == x.T).all() for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_a_nested_function_repeats_too():
    inner = rs.fuse(lambda x: x.T)
    outer = rs.fuse(lambda x, nests: (inner(x) if nests else x.T).reshape(-1)[1:])
    for i, nests in enumerate([True] * ENOUGH + [False] * ENOUGH):
        x = numbered(3, 4) + i
        assert_same(outer(x, nests), x.T.ravel()[1:])


@pytest.mark.parametrize("join", [np.stack, np.concatenate, rs.stack])
def test_a_step_that_iterates_over_its_input_is_taken_from_the_tape(join):
    fused, iterations = rs.fuse(lambda x: (join(x[::-1]), x.T)), []
    for i in range(ENOUGH):
        x = numbered(3, 2, 2) + i
        iterations.clear()
        with interrupted_by(lambda: iterations.append(1), "_iterate"):
            assert_same(fused(x), (join(x[::-1]), x.T))
    assert len(iterations) == (join is not rs.stack)  # NumPy looks for whom to ask


def test_nothing_that_is_remembered_keeps_an_array_alive():
    fused, x = rs.fuse(lambda x: np.stack([x, x])[1:]), numbered(4).copy()
    for _ in range(ENOUGH):
        fused(x), rs.stack([x, x]), rs.flip(x, out=x), fused(x[None], out=x[None, None])
    reference = weakref.ref(x)
    del x
    gc.collect()
    assert reference() is None


@contextlib.contextmanager
def interrupted_by(action, function_name):
    """Calls `action` whenever that Python function starts, as another thread or a debugger might."""
    sys.setprofile(
        lambda frame, event, _: event == "call" and frame.f_code.co_name == function_name and action()
    )
    try:
        yield
    finally:
        sys.setprofile(None)


def test_a_step_is_not_taped_if_its_input_is_evaluated_meanwhile():
    @rs.fuse
    def function(x):
        y = np.roll(x, 1)
        with interrupted_by(y.sum, "_iterate"):
            return rs.concatenate(y)

    for i in range(ENOUGH):
        x = numbered(3, 4) + i
        assert_same(function(x), np.roll(x, 1).ravel())


def test_a_call_is_not_remembered_if_its_arguments_change_meanwhile():
    torch = pytest.importorskip("torch")
    x = torch.arange(7)
    rs.roll(x, [1])
    shift, later = [1], [2, 1]  # the short cut reads the first, and the operation the second

    class Meddler(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function is torch.Tensor.is_neg:
                shift[0] = later.pop() if later else 2
            return function(*args, **(kwargs or {}))

    with Meddler():
        rs.roll(x, shift)
    assert not later
    assert rs.roll(x, [1]).tolist() == x.roll(1).tolist()


def assert_readings_follow(word, move_clock):
    x = np.zeros(1, "M8[s]")
    calls = [partial(rs.fill, x.copy(), word)]
    for value in word, [word, word], np.array(word):
        calls += [partial(pad, x, 1, constant_values=value) for pad in (rs.pad, rs.fuse(np.pad))]
    for read in calls * ENOUGH:
        read()
    move_clock()
    earliest = np.datetime64(word)
    assert [read()[0] >= earliest for read in calls] == [True] * len(calls)


def test_now_is_read_on_every_call():
    assert_readings_follow("now", lambda: time.sleep(1.05 - time.time() % 1))


def test_today_is_read_on_every_call(monkeypatch):
    def travel(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    try:
        travel("WEST+12")
        assert_readings_follow("Today", lambda: travel("EAST-12"))
    finally:
        monkeypatch.undo()
        time.tzset()


def test_a_value_that_outlives_its_call_does_not_keep_the_tape():
    kept, x = [], np.zeros(3, "M8[s]")

    @rs.fuse
    def function(y):
        kept.append(y)
        for _ in range(100):
            y = np.roll(y, 1)

    before = sys.getrefcount(x.dtype)
    function(x)
    assert sys.getrefcount(x.dtype) < before + 10  # each step on a tape refers to the type


@pytest.mark.parametrize("flip", [rs.flip, rs.fuse(rs.flip), rs.fuse(lambda x, axis: x.flip(axis))])
def test_a_tensor_may_change_in_place_between_calls(flip):
    torch = pytest.importorskip("torch")
    x, out = torch.arange(12.0).reshape(3, 4), torch.empty(4, 3)
    for change in x.neg_, x.t_, lambda: x.set_(torch.rand(4, 3)), lambda: x.resize_(400, 3).resize_(4, 3):
        for _ in range(ENOUGH):
            flip(x, 0)
        change()
        assert torch.equal(flip(x, 0), x.flip(0))
    assert torch.equal(flip(x._neg_view(), 0), -x.flip(0))

    for _ in range(ENOUGH):
        version = out._version
        assert torch.equal(flip(x, 0, out=out), x.flip(0))
        assert out._version > version
    with pytest.raises(RuntimeError, match="gradient"):
        flip(x, 0, out=out.requires_grad_())
    assert flip(x.requires_grad_(), 0).requires_grad
    with torch.no_grad():
        assert not flip(x, 0).requires_grad


def test_pytorchs_steps_are_taken_from_the_tape():
    torch = pytest.importorskip("torch")

    def function(x, dtype):
        x = torch.nn.functional.pad(x.T, (1, 1), "replicate").to(dtype, memory_format=torch.contiguous_format)
        return rs.flip(torch.cat(x.view(x.shape[::-1]).unbind(1)))

    fused, translations = rs.fuse(function), []
    for dtype in torch.float64, torch.float16:
        for i in range(ENOUGH):
            x = torch.rand(2, 3)
            translations.clear()
            with interrupted_by(lambda: translations.append(1), "as_copy"):
                result = fused(x, dtype)
            torch.testing.assert_close(result, function(x, dtype), rtol=0, atol=0)
            assert bool(translations) == (i == 0)


def test_the_tape_heeds_pytorchs_modes():
    torch = pytest.importorskip("torch")

    def function(x, inner_mode):
        with inner_mode():
            return torch.nn.functional.pad(x.flip(0), (1, 1), "reflect")

    fused = rs.fuse(function)
    modes = [contextlib.nullcontext, torch.no_grad, torch.enable_grad, partial(torch.autocast, "cpu")]
    for outer, inner, requires_grad in itertools.product(modes, modes, [False, True]):
        for _ in range(ENOUGH):
            x = torch.rand(2, 3).bfloat16().requires_grad_(requires_grad)
            with outer():
                result, expected = fused(x, inner), function(x, inner)
            torch.testing.assert_close(result, expected, rtol=0, atol=0)
            assert result.requires_grad == expected.requires_grad


@pytest.mark.parametrize("trace", ["attribute", "weak reference", "reference", "saved for backward", "view"])
def test_a_tensor_that_the_function_has_marked_or_kept_does_not_come_again(trace):
    torch = pytest.importorskip("torch")
    kept, weight = [], torch.ones((), requires_grad=True)

    class Saving(torch.autograd.Function):
        forward = staticmethod(lambda ctx, y, weight: ctx.save_for_backward(y) or weight.clone())
        backward = staticmethod(lambda ctx, gradient: (None, ctx.saved_tensors[0][0]))

    leave_trace = {
        "attribute": lambda y: setattr(y, "mark", 1),
        "weak reference": lambda y: kept.append(weakref.ref(y)),
        "reference": kept.append,
        "saved for backward": lambda y: kept.append(Saving.apply(y, weight)),
        "view": lambda y: kept.append(y[:]),
    }[trace]

    @rs.fuse
    def function(x, leaves_trace):
        y = x.flip(0)
        assert not hasattr(y, "mark")
        assert trace != "weak reference" or all(reference() is None for reference in kept)
        if leaves_trace:
            leave_trace(y)
        return y[1:]

    for i in range(3 * ENOUGH):
        assert function(torch.arange(3.0) + i, i == ENOUGH).tolist() == [i + 1, i]
    if trace in ("reference", "view"):
        assert kept[0].tolist() == [ENOUGH + 2, ENOUGH + 1, ENOUGH]
    if trace == "saved for backward":
        assert torch.autograd.grad(kept[0], weight)[0] == ENOUGH + 2


def test_a_repeated_call_on_tensors_keeps_none_and_evaluates_none_in_vain():
    torch = pytest.importorskip("torch")

    @rs.fuse
    def function(x, writes):
        y = x.roll(1).flip(0)[1:].flip(0)
        if writes:
            del y
            return x.zero_().ndim
        return y

    x = torch.arange(4.0)
    for _ in range(ENOUGH):
        assert count_passes(lambda: function(x, False)) == 1
    assert count_passes(lambda: function(x, True)) == 0
    for _ in range(ENOUGH):
        function(x, False)
    reference = weakref.ref(x)
    x = None
    assert reference() is None
