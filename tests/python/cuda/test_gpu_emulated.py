"""What restride asks of each library, seen in the emulator."""

import gc
import os
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
import stand_in_cupy
from checks import assert_same, count_passes, numbered

import restride as rs
from restride import _core

X = numbered(4, 6, dtype=np.float32)


def test_cupy_allocates_and_names_the_stream_on_the_arrays_device(emulated_cupy):
    x = emulated_cupy.put(X, device=1)
    stand_in_cupy.calls.clear()
    assert rs.transpose(x).device.id == 1
    assert stand_in_cupy.calls == [("empty", 1), ("stream", 1)]


def test_a_cupy_value_that_is_looked_at_has_cupys_strides(emulated_cupy):
    def look(x):
        seen = _core.read(np.transpose(rs.flip(x, 0)), "a test")
        assert seen.strides == X.T.strides
        assert_same(seen.host, X[::-1].T)
        return x.__cupy_get_ndarray__() is given

    given = emulated_cupy.put(X)
    assert rs.fuse(look)(given)


def test_two_gpus_do_not_mix(emulated_cupy):
    with pytest.raises(ValueError, match="stack: input 1 is on cuda:1, but input 0 is on cuda:0"):
        rs.stack([emulated_cupy.put(X), emulated_cupy.put(X, device=1)])


def test_two_libraries_do_not_mix(emulated_cupy, emulated_torch):
    with pytest.raises(TypeError, match="copy: out is CuPy's, but the input is PyTorch's"):
        rs.copy(emulated_torch.put(X), out=emulated_cupy.put(X))


def test_an_unknown_library_on_a_gpu_is_refused():
    class Unknown:
        def __dlpack__(self, **options):
            capsule = X.__dlpack__(**options)
            stand_in_cupy.relabel(capsule, 0)
            return capsule

    with pytest.raises(TypeError, match="is on a GPU, where only the arrays of PyTorch, CuPy and JAX"):
        rs.copy(Unknown())


def test_a_missing_gpu(emulated_cupy):
    with pytest.raises(rs.DeviceError, match="there is no cuda:5; CUDA sees 2 GPUs"):
        rs.copy(emulated_cupy.put(X, device=5))


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a driver")
def test_a_missing_driver_or_back_end(emulated_cupy, monkeypatch):
    monkeypatch.delenv("RESTRIDE_CUDA_EMULATE")
    cause = "driver" if rs.info()["cuda_built"] else "built without its CUDA back end"
    for call in rs.copy, rs.fuse(rs.flip), lambda x: rs.plan(rs.copy, x):
        with pytest.raises(RuntimeError, match=cause) as caught:
            call(emulated_cupy.put(X))
        assert caught.type is rs.DeviceError


def test_pytorchs_own_moves_fuse_on_the_tensors_device(emulated_torch):
    torch, results, seen = emulated_torch.torch, [], []

    def chain(x):
        seen.append((x.is_cuda, str(x.device)))
        return torch.nn.functional.pad(torch.cat([x.T, x.T.flip(0)], 1), (1, 2)).to(x.device, torch.half)

    x = emulated_torch.put(X, device=1)
    assert count_passes(lambda: results.append(rs.fuse(chain)(x))) == 1
    assert emulated_torch.streams_asked == [1]
    assert (seen, results[0].device) == ([(True, "cuda:1")], x.device)
    assert_same(emulated_torch.get(results[0]), chain(torch.from_numpy(X)).numpy())


def test_a_gradient_goes_back_on_the_gpu(emulated_torch):
    # Autograd itself would ask the driver for a stream.
    chain = rs.fuse(lambda x: _core.chain_between([x], [rs.pad(x, 1)]))(emulated_torch.put(X))
    gradient = numbered(6, 8, dtype=np.float32)
    (found,) = chain.pull_back((emulated_torch.put(gradient),))
    assert_same(emulated_torch.get(found), gradient[1:-1, 1:-1])


def test_a_parameter_takes_the_long_way_in(emulated_torch):
    x = emulated_torch.put(X, device=1).requires_grad_()
    with emulated_torch.torch.no_grad():
        assert_same(emulated_torch.get(rs.transpose(x)), X.T)
    assert emulated_torch.streams_asked == [1]


def test_jax_is_ordered_before_and_after(emulated_jax):
    rs.transpose(emulated_jax.put(X))
    ours, theirs = 1, emulated_jax.STREAM
    assert emulated_jax.calls == [("export", ours), ("export", ours), (0, ours, theirs), ("export", theirs)]


@pytest.mark.parametrize("way", ["eager", "fuse", "plan"])
def test_jaxs_memory_is_held_until_the_stream_is_done(emulated_jax, monkeypatch, way):
    done = threading.Event()
    monkeypatch.setattr(_core, "wait_for_stream", lambda device, stream: done.wait(10))
    memory = rs.copy(X)  # aligned, so that JAX shares it
    alive = weakref.ref(memory)
    x = emulated_jax.jax.device_put(memory, emulated_jax.jax.devices("cpu")[0], may_alias=True)

    def halves(x):
        return rs.split(x, 2)

    {"eager": rs.transpose, "fuse": rs.fuse(halves), "plan": rs.plan(halves, emulated_jax.put(X))}[way](x)
    del x, memory
    gc.collect()
    assert alive() is not None
    done.set()
    emulated_jax.held.join()
    gc.collect()
    assert alive() is None


def test_an_exit_waits_for_the_work_on_jaxs_memory():
    pytest.importorskip("jax")
    script = """if True:
        import time
        from restride import _core, _jax_gpu
        _core.wait_for_stream = lambda device, stream: time.sleep(1) or print("done")
        _jax_gpu.GPU.hold_until_done(0, object())
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=300) == "done\n"


def test_a_result_that_jax_would_narrow_is_refused(emulated_jax):
    with (
        emulated_jax.jax.enable_x64(False),
        pytest.raises(TypeError, match=r"result of float64 .* made float32"),
    ):
        rs.astype(emulated_jax.put(X), "float64")


def test_the_race_checks_and_times_its_field():
    pytest.importorskip("torch")
    from measure import select
    from workloads import WORKLOADS

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(os.path.join(os.path.dirname(__file__), "../../../bench/cuda"))
        import race_cuda

    field = {name: race_cuda.FIELD[name] for name in ("torch", "restride")} | {
        "wrong": lambda _, x: lambda: x
    }
    row = race_cuda.race(select(WORKLOADS, "tiny_pad")[0], field, device="cpu")
    assert (row.times.keys(), row.failures) == ({"torch", "restride"}, {"wrong": "wrong result"})
    assert "torch.cat" in race_cuda.host_time(device="cpu")


def test_each_workload_of_the_race_is_one_launch(emulated_cupy, monkeypatch):
    monkeypatch.syspath_prepend(os.path.join(os.path.dirname(__file__), "../../../bench/cuda"))
    from workloads_cuda import WORKLOADS

    for work in WORKLOADS:  # untouched pages take no memory
        inputs = [stand_in_cupy.ndarray(s, work.dtype, np.empty(s, work.dtype), None) for s in work.shapes]
        plan = rs.plan(work.fn, np, *inputs)
        assert (plan.passes, ", 1 launch of" in plan.explain()) == (1, True), work.name
