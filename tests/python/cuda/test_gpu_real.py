"""What only a GPU can show: the libraries' streams, allocators and graphs."""

import numpy as np
import pytest
from checks import assert_same, numbered

import restride as rs

X = numbered(300, 200, dtype=np.float32)
ABOUT_A_SECOND = 2_000_000_000  # cycles


def test_pytorchs_side_stream_is_joined_and_not_awaited(real_torch):
    torch, x = real_torch.torch, real_torch.put(X)
    rs.copy(x.add_(0))  # loading kernels may wait for the device
    torch.cuda.synchronize()
    with torch.cuda.stream(side := torch.cuda.Stream()):
        torch.cuda._sleep(ABOUT_A_SECOND)
        y = rs.transpose(x.add_(1))
        rs.clear_plan_cache()
        assert not side.query()
        assert_same(real_torch.get(y), X.T + 1)


def test_results_come_from_pytorchs_allocator(real_torch):
    x = real_torch.put(X)
    before = real_torch.torch.cuda.memory_allocated()
    y = rs.transpose(x)
    assert real_torch.torch.cuda.memory_allocated() - before >= y.nbytes


@pytest.mark.parametrize("is_planned", [False, True])
def test_a_pytorch_graph_outlives_the_plan(real_torch, is_planned):
    torch, x = real_torch.torch, real_torch.put(X)
    rs.copy(x)

    def chain(x):
        return rs.pad(rs.transpose(x), 1, mode="edge")

    call = rs.plan(chain, x) if is_planned else rs.fuse(chain)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = call(x)
    del call
    for step in 1, 2:
        rs.clear_plan_cache()
        rs.roll(x.add_(1), step)
        graph.replay()
        assert_same(real_torch.get(y), chain(X + step))


def test_gradients_and_the_compiler(real_torch):
    torch, x = real_torch.torch, real_torch.put(X).requires_grad_()

    def loss(x):
        return rs.tile(rs.transpose(x), (2, 1)).sum()

    for function in loss, torch.compile(loss, fullgraph=True):
        (gradient,) = torch.autograd.grad(function(x), x)
        assert_same(real_torch.get(gradient), np.full_like(X, 2))


def test_a_gpu_that_is_not_the_current_one(real_torch):
    torch = real_torch.torch
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    y = rs.transpose(real_torch.put(X).to("cuda:1"))
    assert (y.device.index, torch.cuda.current_device()) == (1, 0)
    assert_same(real_torch.get(y), X.T)


def test_cupys_side_stream_and_pool(real_cupy):
    cupy, pool = real_cupy.cupy, real_cupy.cupy.get_default_memory_pool()
    with cupy.cuda.Stream(non_blocking=True):
        square = cupy.ones((4096, 4096), "float32")
        x = (square @ square)[:300, :200] + cupy.array(X)
        before = pool.used_bytes()
        y = rs.transpose(x[::-1])
        assert pool.used_bytes() - before >= y.nbytes
        assert_same(y.get(), X[::-1].T + 4096)


def test_cupys_own_functions_evaluate_a_lazy_value(real_cupy):
    cupy = real_cupy.cupy
    y = rs.fuse(lambda x: cupy.add(x.T, 1) * cupy.asarray(np.flip(x.T, 0)))(cupy.array(X))
    assert_same(y.get(), (X.T + 1) * X.T[::-1])


def test_jax_waits_for_the_work_and_it_for_jax(real_jax):
    square = real_jax.jax.numpy.ones((4096, 4096))
    results = [rs.transpose(square @ square + i) + 1 for i in range(20)]  # each input is dropped at once
    assert [(float(y.min()), float(y.max())) for y in results] == [(4097 + i, 4097 + i) for i in range(20)]
