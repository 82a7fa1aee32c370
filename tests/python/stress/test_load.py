"""Every kind of call, from many threads and for a long time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from workload import calls, is_same, run_alone

import restride as rs


def test_sixteen_threads_mix_every_kind_of_call():
    jobs = [
        (name, call, expected)
        for rows in (5, 1000)
        for named, expected in [calls(rows)]
        for name, call in named.items()
    ]
    start = threading.Barrier(16)

    def work(thread):
        start.wait()
        for turn in range(thread, thread + 2 * len(jobs)):
            name, call, expected = jobs[turn % len(jobs)]
            assert is_same(call(), expected), name
            if turn % 16 == thread:
                rs.clear_plan_cache()
                rs.empty_pool()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


def test_large_moves_of_every_kind_release_the_gil():
    # With so long an interval, the other thread runs only when this one lets go of the GIL by itself.
    code = """
        import threading
        named, _ = calls(4000)
        graph, x = rs.Graph(), np.ones((2000, 2000))
        graph.output("y", graph.input("x", x.shape, x.dtype).T)
        runner = graph.plan().runner()
        named["schedule"] = lambda: runner.run({"x": x})  # NumPy's own kernels release it too
        sys.setswitchinterval(1000)
        for name in ["eager", "fill", "fused", "planned", "planned with out", "pickled plan", "schedule"]:
            named[name]()
            ran, gate = [], threading.Lock()
            gate.acquire()
            other = threading.Thread(target=lambda: ran.append(gate.acquire()))
            other.start(), gate.release()
            assert not ran
            for _ in range(2000): ran or named[name]()
            assert ran, name
            other.join()
    """
    run_alone(code)


@pytest.mark.slow
def test_memory_is_flat_over_a_million_calls_with_new_shapes():
    code = """
        import os
        def resident():
            rs.empty_pool()
            return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

        elements = np.zeros(1 << 20, np.uint8)
        kinds = [lambda x: rs.pad(x, 1, "edge"), rs.flip, rs.fuse(framed), lambda x: rs.plan(framed, x)(x)]
        for call in range(1_000_000):
            if call == 100_000: before = resident()  # the caches have filled
            # In a scrambled order, so that early calls are as large as late ones.
            rows, columns = divmod(call * 618_031 % 1_000_000, 1000)
            kinds[call % 4](np.ndarray((rows + 2, columns + 2), np.uint8, elements))
        assert rs.info()["plan_cache_misses"] >= 750_000
        print(resident() - before)
    """
    assert int(run_alone(code, timeout=3600)) < 8 << 20  # 9 bytes for each call
