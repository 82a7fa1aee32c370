"""Forks, signals, a lack of memory and the interpreter's exit, each in the middle of calls."""

import pytest
from workload import run_alone

BUSY_THREADS = """
        import threading
        rs.set_num_threads(3)
        named, expected = calls(1000)
        def keep_busy(call, has_begun):
            while True:
                assert is_same(call(), expected)
                rs.clear_plan_cache(), has_begun.set()
        for call in named.values():
            has_begun = threading.Event()
            threading.Thread(target=keep_busy, args=(call, has_begun), daemon=True).start()
            has_begun.wait()
"""


def test_fork_while_other_threads_are_mid_call():
    code = """
        import os, signal
        for name, call in named.items():
            if os.fork() == 0:
                signal.alarm(120)  # ends a child that hangs
                os._exit(0 if is_same(call(), expected) else 1)
            assert os.wait()[1] == 0, name
    """
    run_alone(BUSY_THREADS + code)


@pytest.mark.parametrize("ending", ["pass", "sys.exit(0)", "import atexit; atexit.register(named['fused'])"])
def test_exit_with_live_plans_and_daemon_threads_mid_call(ending):
    run_alone(BUSY_THREADS + f"        {ending}")


@pytest.mark.parametrize(
    "call",
    [
        "rs.copy(Slow())",
        "rs.take([1, 2], Slow())",
        "rs.flip([1, 2], Slow())",
        "rs.concatenate(Released())",
        "rs.fuse(np.pad)(np.zeros(2), 1, constant_values=Slow())",
    ],
)
def test_exit_with_a_daemon_thread_in_python_code_under_a_call(call):
    code = f"""
        import os, threading, time
        has_begun = threading.Event()
        def stay(*args, **kwargs):
            has_begun.set()
            while True: time.sleep(0.001)
        class Slow: __array__ = __index__ = stay
        class Released:
            __len__ = lambda self: 1
            __getitem__ = lambda self, i: [type("Row", (list,), dict(__del__=stay))([1])][i]
        thread = threading.Thread(target=lambda: {call}, daemon=True)
        thread.start(), has_begun.wait()
        class Last:  # by then, the thread has asked for the GIL
            def __del__(self, sleep=time.sleep, stat=os.stat, task=f"/proc/self/task/{{thread.native_id}}"):
                sleep(0.1), stat(task)
        sys.last = Last()
    """
    run_alone(code)


def test_ctrl_c_stops_each_kind_of_call_and_spoils_nothing():
    code = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        rs.set_num_threads(3)

        def interrupt(call, expected, send):
            try:
                send()
                while True: assert is_same(call(), expected)  # for good, if a call swallows the signal
            except KeyboardInterrupt:
                assert is_same(call(), expected)

        named, expected = calls(1000)
        for call in named.values():
            interrupt(call, expected, threading.Timer(0.005, os.kill, (os.getpid(), signal.SIGINT)).start)
        # A timer can strike at many more places, in the recording and the planning too.
        named, expected = calls(5)
        for call in named.values():
            for microseconds in range(1, 300):
                interrupt(call, expected, lambda: signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6))
    """
    run_alone(code, timeout=120)


def test_a_result_that_does_not_fit_raises_memory_error():
    code = """
        import os, resource
        rs.set_num_threads(1)
        named, expected = calls(60_000)
        mapped = lambda: int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGESIZE")
        limits = resource.getrlimit(resource.RLIMIT_AS)
        for name, call in named.items():
            rs.empty_pool()
            resource.setrlimit(resource.RLIMIT_AS, (mapped() + expected.nbytes // 2, limits[1]))
            try:
                call()
                print(name, "found memory")
            except MemoryError:
                resource.setrlimit(resource.RLIMIT_AS, limits)
            assert is_same(call(), expected), name
    """
    assert run_alone(code) == ""


def test_each_allocation_of_a_python_object_may_fail():
    pytest.importorskip("_testcapi")
    code = """
        import _testcapi, faulthandler
        faulthandler.enable()
        named, expected = calls(5)
        # NumPy's buffered loops and nanobind's bound methods crash by themselves when this happens.
        del named["fused around arithmetic"], named["new schedule"]
        for name, call in named.items():
            call()
            failures = granted = last_failure = 0
            while granted < last_failure + 50:
                _testcapi.set_nomemory(granted, granted + 1)
                try:
                    result = call()
                except Exception:  # CPython and NumPy do not always make it a MemoryError
                    result, last_failure, failures = expected, granted, failures + 1
                finally:
                    _testcapi.remove_mem_hooks()
                assert is_same(result, expected) and is_same(call(), expected), (name, granted)
                granted += 1
            assert failures > 0, name
    """
    run_alone(code)
