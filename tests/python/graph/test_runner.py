"""Running a schedule with Python kernels."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import restride as rs

# Large enough for the moves to release the GIL.
X = np.arange(300 * 400, dtype=np.float32).reshape(300, 400)


def schedule_with(kernel, **output):
    """Computes `kernel(-x.T)`, with a copy between the two kernels."""
    graph = rs.Graph()
    first = graph.kernel("first", np.negative, [graph.input("x", X.shape, "f4")], rs.Output(X.shape, "f4"))
    graph.output("y", graph.kernel("second", kernel, [first.T], rs.Output(X.T.shape, "f4")), **output)
    return graph.plan()


def test_a_new_output_has_the_alignment_that_was_declared():
    runner = schedule_with(np.abs, alignment=1 << 22).runner()
    for y in [runner.run({"x": X})["y"] for _ in range(3)]:
        assert y.ctypes.data % (1 << 22) == 0
        np.testing.assert_array_equal(y, X.T)


def test_a_kernel_writes_straight_into_the_callers_array():
    out, addresses = np.empty(X.T.shape, "f4"), []
    results = schedule_with(lambda x, y: addresses.append(y.ctypes.data)).run({"x": X}, out={"y": out})
    assert results["y"] is out
    assert addresses == [out.ctypes.data]


def test_an_output_with_strides_or_a_layout():
    wide = np.zeros((400, 512), "f4")
    schedule = schedule_with(np.negative, strides=wide.strides)
    schedule.run({"x": X}, {"y": wide[:, :300]})
    np.testing.assert_array_equal(wide, np.pad(X.T, ((0, 0), (0, 212))))
    with pytest.raises(ValueError, match="pass it in out"):
        schedule.run({"x": X})
    np.testing.assert_array_equal(schedule_with(np.negative, layout="ba").run({"x": X})["y"].data, X)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_what_a_kernel_raises_is_passed_on(error):
    pending = [error]

    def kernel(x, y):
        if pending:
            raise pending.pop()
        np.negative(x, y)

    runner = schedule_with(kernel).runner()
    with pytest.raises(type(error)) as caught:
        runner.run({"x": X})
    assert caught.value is error
    if sys.version_info >= (3, 11) and isinstance(error, Exception):
        assert error.__notes__ == ["in the graph's kernel 'second'"]
    np.testing.assert_array_equal(runner.run({"x": X})["y"], X.T)


def test_threads_share_a_schedule():
    schedule = schedule_with(np.negative)

    def work(shift):
        runner = schedule.runner()
        return all(np.array_equal(runner.run({"x": X + shift})["y"], X.T + shift) for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))


def test_a_kernel_may_run_another_schedule_but_not_its_own_runner():
    inner = schedule_with(np.negative)
    graph = rs.Graph()
    x = graph.input("x", X.shape, "f4")
    turned = graph.kernel(
        "nested", lambda x, y: inner.run({"x": x}, {"y": y}), [x], rs.Output(X.T.shape, "f4")
    )
    graph.output("y", graph.kernel("after", np.negative, [turned], rs.Output(X.T.shape, "f4")))
    np.testing.assert_array_equal(graph.plan().run({"x": X})["y"], -X.T)

    runner = schedule_with(lambda x, y: runner.run({"x": X})).runner()
    with pytest.raises(RuntimeError, match="in a run already"):
        runner.run({"x": X})


def test_a_view_that_a_kernel_keeps_holds_the_arena():
    kept = []
    schedule = schedule_with(lambda x, y: kept.append(x))
    arena = rs.copy(np.zeros(schedule.arena_bytes, np.uint8))
    schedule.runner(arena).run({"x": X})
    assert np.shares_memory(kept[0], arena)
    alive = weakref.ref(arena)
    del schedule, arena
    gc.collect()
    assert alive() is not None
    np.testing.assert_array_equal(kept.pop(), -X.T)
    assert alive() is None


def test_an_engine_that_holds_its_runner_is_collected():
    class Engine:
        def __init__(self):
            self.runner = schedule_with(self.kernel).runner()

        def kernel(self, x, y): ...

    alive = weakref.ref(Engine())
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ({}, ValueError, "input 'x' is missing"),
        ({"x": X, "z": X}, ValueError, "no input 'z'"),
        ([X], TypeError, "must be a mapping"),
        ({"x": X[1:]}, ValueError, r"'x'.*\(299, 400\)"),
        ({"x": X[::-1]}, ValueError, "'x'"),
        ({"x": X.astype("f8")}, TypeError, "input 'x' has type float64, not float32"),
    ],
)
def test_a_wrong_input_is_refused_before_anything_is_written(inputs, error, message):
    out = np.zeros(X.T.shape, "f4")
    with pytest.raises(error, match=message):
        schedule_with(np.negative).run(inputs, {"y": out})
    assert not out.any()


def test_wrong_memory_is_refused():
    schedule, x = schedule_with(np.negative), X.copy()
    with pytest.raises(ValueError, match="overlap"):
        schedule.run({"x": x}, {"y": x.reshape(400, 300)})
    with pytest.raises(ValueError, match="read-only"):
        schedule.run({"x": x}, {"y": np.broadcast_to(X.T.copy(), X.T.shape)})
    with pytest.raises(ValueError, match=f"hold {schedule.arena_bytes} bytes"):
        schedule.runner(np.empty(64, np.uint8))
    with pytest.raises(ValueError, match="64"):
        schedule.runner(rs.copy(np.zeros(schedule.arena_bytes + 1, np.uint8))[1:])
    with pytest.raises(ValueError, match="kernel 'second' has no function"):
        schedule_with(None).runner()
