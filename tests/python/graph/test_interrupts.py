"""Ctrl-C, and other threads, during long calls."""

import contextlib
import signal
import threading

import numpy as np
import pytest

import restride as rs


@contextlib.contextmanager
def signalled(handler=signal.default_int_handler):
    """A signal arrives once the process has worked for a moment, and must end the work."""
    earlier = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def hard_buffers():
    """So many, and so entangled, that no search settles them."""
    random = np.random.default_rng(0)
    lower = random.integers(0, 3000, 6000)
    return np.stack([lower, lower + random.integers(1, 600, 6000), random.integers(1, 1000, 6000)], 1)


def graph_of(buffers):
    """Its kernels make and drop the buffers."""
    graph, dying = rs.Graph(), {}
    for time in range(buffers[:, 1].max() + 1):
        born = buffers[buffers[:, 0] == time]
        outputs = [rs.Output((size,), np.uint8) for size in born[:, 2]]
        for value, upper in zip(
            graph.kernel("k", None, dying.pop(time, []), outputs), born[:, 1], strict=True
        ):
            dying.setdefault(upper, []).append(value)
    return graph


def test_ctrl_c_ends_a_search_without_a_limit():
    buffers = hard_buffers()
    peak = max(buffers[(buffers[:, 0] <= time) & (time < buffers[:, 1]), 2].sum() for time in range(3000))
    with pytest.raises(KeyboardInterrupt), signalled():
        rs.pack(buffers, peak, np.inf)


def test_a_signal_ends_planning_during_which_other_threads_run_but_cannot_change_the_graph():
    graph, errors = graph_of(hard_buffers()), []

    def change():
        try:
            graph.input("x", (1,), np.uint8)
        except RuntimeError as error:
            errors.append(str(error))

    def handler(*_):
        thread = threading.Thread(target=change)
        thread.start()
        thread.join()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), signalled(handler):
        graph.plan(alignment=1, time_limit=np.inf)
    assert errors == ["the graph cannot change while it is being planned"]
    change()
    assert len(errors) == 1
    assert len(graph.plan(time_limit=0).inputs) == 1


def test_ctrl_c_ends_a_run_whose_kernels_are_not_python():
    graph, shape = rs.Graph(), (1 << 18,)
    x = graph.input("x", shape, np.float64)
    for _ in range(2000):
        x = graph.kernel("sine", np.sin, [x], rs.Output(shape, np.float64))
    graph.output("y", x)
    runner, y = graph.plan().runner(), np.zeros(shape)
    with pytest.raises(KeyboardInterrupt), signalled():
        runner.run({"x": np.ones(shape)}, {"y": y})
    assert not y.any()
