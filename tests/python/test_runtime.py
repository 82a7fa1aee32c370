"""Threads, processes and memory."""

import gc
import subprocess
import sys
import textwrap
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from checks import assert_same, numbered

import restride as rs


def run_python(code):
    """In a process of its own, which must end without a word on standard error."""
    script = "import numpy as np, restride as rs\n" + textwrap.dedent(code)
    result = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", script], capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


@pytest.fixture
def settings():
    info = rs.info()
    yield info
    rs.set_num_threads(info["threads"])
    rs.set_pool_limit(info["pool_limit"])


def test_info(settings):
    assert settings["simd"] in settings["available_simd"]
    assert settings["threads"] >= 1
    assert isinstance(settings["cuda_built"], bool)
    assert settings["version"] == rs.__version__


def test_import_loads_no_framework():
    assert (
        run_python(
            "import sys; rs.pad([1], 1); print({'torch', 'jax', 'dask', 'ml_dtypes'} & set(sys.modules))"
        )
        == "set()"
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_any_number_of_threads_gives_the_same(settings, threads):
    rs.set_num_threads(threads)
    assert rs.info()["threads"] == threads
    x = numbered(1500, 1100)
    assert_same(rs.transpose(x), x.T)


def test_the_pool_recycles_results_up_to_its_limit(settings):
    x = numbered(1 << 20)
    rs.empty_pool()
    view = rs.copy(x)[1:]
    assert rs.info()["pool_bytes"] == 0
    del view
    assert rs.info()["pool_bytes"] >= x.nbytes
    rs.empty_pool()
    assert rs.info()["pool_bytes"] == 0
    rs.set_pool_limit(0)
    rs.copy(x)
    assert (rs.info()["pool_bytes"], rs.info()["pool_limit"]) == (0, 0)


def test_the_plan_cache_can_be_cleared():
    rs.flip(numbered(3, 4))
    assert rs.info()["cached_plans"] > 0
    rs.clear_plan_cache()
    assert rs.info()["cached_plans"] == 0


def test_a_result_can_be_made_writable_again():
    result = rs.copy(numbered(3))
    result.flags.writeable = False
    result.flags.writeable = True
    result[0] = 0
    assert result.tolist() == [0, 2, 3]


def test_many_threads_share_functions_and_plans():
    def chain(x):
        return np.pad(x, 1, "reflect").T

    fused, plan = rs.fuse(chain), rs.plan(chain, numbered(300, 400))

    def work(seed):
        x = numbered(300, 400) + seed
        for rows in range(290, 300):
            assert_same([fused(x[:rows]), plan(x), rs.transpose(x)], [chain(x[:rows]), chain(x), x.T])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(16)))


def test_threads_inside_a_fused_function_share_its_values():
    def function(x):
        y = np.pad(x, 1)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda part: part.__iadd__(1), np.array_split(y, 8)))
        return y

    x = numbered(1000, 1000)
    assert_same(rs.fuse(function)(x), function(x))


def test_only_large_moves_release_the_gil():
    # With so long an interval, the other thread runs only when this one lets go of the GIL by itself.
    code = """
        import sys, threading
        sys.setswitchinterval(1000)
        small, large, ran, gate = np.zeros((9, 9)), np.zeros((2000, 2000)), [], threading.Lock()
        rs.transpose(small), gate.acquire()
        threading.Thread(target=lambda: ran.append(gate.acquire())).start()
        gate.release()
        for _ in range(1000): rs.transpose(small)
        during_small = bool(ran)
        for _ in range(1000): ran or rs.transpose(large)
        print(during_small, bool(ran))
    """
    assert run_python(code) == "False True"


def test_a_large_call_works_after_fork():
    code = """
        import os, signal
        rs.set_num_threads(2)
        x = np.arange(4_000_000).reshape(2000, -1)
        rs.transpose(x)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int((rs.transpose(x) != x.T).any()))
        print(os.wait()[1])
    """
    assert run_python(code) == "0"


def test_exit_with_live_objects_and_busy_daemon_threads():
    code = """
        import threading
        x, kept, busy = np.zeros((1000, 1000)), [], threading.Event()
        plan, tensor = rs.plan(np.transpose, x), rs.reorder(x, "ba")
        rs.fuse(kept.append)(x)
        def work():
            while True: plan(x), busy.set()
        threading.Thread(target=work, daemon=True).start()
        print(busy.wait())
    """
    assert run_python(code) == "True"


def exercise(x):
    def function(parts):
        y = np.pad(parts["x"], 1, constant_values=3).reshape(2, -1).T
        y[0] = y[1] + 1
        parts["y"] = np.concatenate([y, numbered(1, 2)])
        return np.split(y, 2, 1), np.asarray(y), rs.reorder(y, "ba"), y.shape, y.dtype

    rs.fuse(function)({"x": x})
    rs.plan(lambda x, n: np.array_split(x[[1, 0]], n), x, 2)(x, 2, out=[None, None])
    for failing in (
        lambda: rs.pad(x, [[1, 2.5]]),
        lambda: rs.fuse(lambda x: x.T[9])(x),
        lambda: rs.plan(np.sum, x),
    ):
        with pytest.raises((TypeError, IndexError)):
            failing()


def test_nothing_keeps_an_input_alive():
    x = numbered(2, 4).copy()
    plan, reference = rs.plan(np.flip, x), weakref.ref(x)
    exercise(x)
    del x
    gc.collect()
    assert reference() is None
    assert plan.passes == 1


def test_calls_leak_no_objects():
    def traced_after(calls):
        for _ in range(calls):
            exercise(x)
        gc.collect()
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()  # it holds attribute names
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(x.dtype)

    x = numbered(2, 4)
    tracemalloc.start()
    try:
        (bytes_before, references_before), (bytes_after, references_after) = (
            traced_after(100),
            traced_after(1000),
        )
    finally:
        tracemalloc.stop()
    assert bytes_after - bytes_before < 16 * 1000  # less than the smallest object for each call
    assert references_after == references_before


def test_a_loop_of_writes_holds_few_arrays(settings):
    @rs.fuse
    def function(x):
        for _ in range(20):
            x = np.roll(x, 1)
            x += 1
        return x

    x = numbered(1 << 20)
    rs.empty_pool()
    function(x)
    assert rs.info()["pool_bytes"] <= 4 * x.nbytes
