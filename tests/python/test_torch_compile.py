import subprocess
import sys

import pytest

import restride as rs

torch = pytest.importorskip("torch")
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402

F = torch.nn.functional


@pytest.fixture(autouse=True)
def forget_graphs():
    torch.compiler.reset()


@rs.fuse
def shift(x, steps):
    return F.pad(torch.roll(x, steps, 1), (1, 1)).mT


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.token = torch.nn.Parameter(torch.ones(1, 4))

    @rs.fuse
    def prepend(self, x):
        return rs.flip(torch.cat([self.token, x]), 1)

    def forward(self, x):
        return self.prepend(x * 2).sin()


def operations(x):
    left, right = rs.split(rs.pad(x.sin(), {1: (1, 3)}, "reflect"), 2, axis=1)
    joined = rs.concatenate([right, torch.ones(1, 4, dtype=torch.int16), left], dtype=torch.float64)
    return rs.rearrange(rs.pad(joined, 1, constant_values=float("-inf")).exp(), "a (b c) -> c a b", b=2)


def assert_compiles(function, *inputs, backend="aot_eager", **options):
    compiled = torch.compile(function, backend=backend, **{"fullgraph": True} | options)
    for x in inputs:
        x = x.clone().requires_grad_()
        result, expected = compiled(x), function(x)
        torch.testing.assert_close(result, expected, check_stride=True)
        weights = torch.rand_like(expected)
        torch.testing.assert_close(
            torch.autograd.grad(result, x, weights), torch.autograd.grad(expected, x, weights)
        )


@pytest.mark.parametrize(
    "function", [operations, lambda x: shift(x.cos(), 1) * 2, Block(), rs.fuse(operations)]
)
def test_values_and_gradients_at_changing_shapes(function):
    assert_compiles(function, torch.rand(3, 4), torch.rand(5, 4), torch.rand(6, 4))


def test_channels_last():
    x = torch.rand(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    assert_compiles(lambda x: mirror(rs.roll(x, 1, 3)), x)


@rs.fuse
def mirror(x):
    return x.flip(2)


@pytest.mark.slow
def test_inductor():
    assert_compiles(lambda x: shift(operations(x), 1), torch.rand(3, 4), backend="inductor")


def test_out():
    def function(x, first, second, third):
        rs.flip(x, out=first)
        rs.fill(second, [1, 2], axis=0)
        shift(x, 1, out=third)

    results = [
        [torch.ones(2, 2).tril(), torch.empty(2, 2), torch.empty(2, 2), torch.empty(4, 2)] for _ in "ab"
    ]
    function(*results[0])
    torch.compile(function, backend="aot_eager", fullgraph=True)(*results[1])
    torch.testing.assert_close(*results)


@rs.fuse
def branch(x):
    y = x.flip(0)
    return y.roll(1) * 2 if y.sum().item() > 0 else y


def test_a_graph_break_inside_a_fused_function():
    assert_compiles(lambda x: branch(x + 1).sin(), torch.rand(3), fullgraph=False)


def test_a_plan_is_a_graph_break():
    x = torch.arange(3.0)
    plan = rs.plan(rs.flip, x)
    assert torch.compile(lambda x: plan(x + 1) * 2, backend="aot_eager")(x).tolist() == [6, 4, 2]


def test_a_compiled_function_inside_a_fused_one():
    inner = torch.compile(lambda y: y.roll(1) * 2, backend="aot_eager")
    x = torch.arange(3.0, requires_grad=True)
    y = rs.fuse(lambda x: inner(x.flip(0)))(x)
    y[0].backward()
    assert (y.tolist(), x.grad.tolist()) == ([0, 4, 2], [2, 0, 0])


def test_make_fx_sees_pytorchs_moves_and_cannot_miss_restrides():
    x = torch.rand(1, 1, 3)
    assert torch.equal(make_fx(lambda y: mirror(y))(torch.zeros_like(x))(x), x.flip(2))
    with pytest.raises(RuntimeError, match="flip: m is being traced"):
        make_fx(lambda y: rs.flip(y))(x)


def test_the_first_call_of_a_process_may_be_compiled():
    code = """
import sys
import restride as rs
assert "torch" not in sys.modules
import torch
print(torch.compile(lambda x: rs.flip(x), backend="eager", fullgraph=True)(torch.arange(3)).tolist())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[2, 1, 0]"
