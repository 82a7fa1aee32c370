"""Gradients are right, or the call is an error. None is dropped."""

import gc
import weakref

import numpy as np
import pytest
from checks import count_passes

import restride as rs

torch = pytest.importorskip("torch")
F = torch.nn.functional


def leaf(*shape):
    return torch.randn(
        shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0)
    ).requires_grad_()


def assert_same_gradients(function, *shapes):
    def run(call):
        inputs = [leaf(*shape) for shape in shapes]
        result = call(*inputs)
        (result * torch.arange(result.numel()).view(result.shape)).sum().backward()
        return result, [x.grad for x in inputs]

    torch.testing.assert_close(run(rs.fuse(function)), run(function))


OPERATIONS = """
rs.copy(x.T)
rs.slice(x, (0, 3), (2, 2), (2, -3))
rs.pad(x, ((1, -1), (0, 2)), constant_values=3)
rs.pad(x, (5, 7), "reflect")
rs.pad(x, 2, "symmetric")
rs.pad(x, 3, "edge")
rs.pad(x, (0, 9), "wrap")
tuple(rs.split(x, [3, 1], 1))
rs.concatenate([x, x[:1], torch.ones_like(x)])
rs.stack([x, x], 1)
rs.reshape(rs.transpose(x), (2, 6))
rs.broadcast_to(x[:, :1], (2, 3, 5))
rs.tile(x, (2, 5))
rs.repeat(x, [2, 0, 3], 0)
rs.roll(x, 5)
rs.flip(x)
rs.take(x, [3, 3, 0, 2, 3, 1], 1)
rs.space_to_depth(x[None, None, 1:], 2)
rs.rearrange(x, "a (b c) -> c (a 2) b", b=2)
rs.fuse(lambda x: np.lib.stride_tricks.sliding_window_view(x, (2, 2)))(x)
rs.fuse(lambda x: (x[::2], x[:, 1::3], x[1], x.T[::2]))(x)
""".strip().splitlines()


@pytest.mark.parametrize("code", OPERATIONS)
def test_first_and_second_derivatives(code):
    function = eval(f"lambda x: {code}", {"np": np, "rs": rs, "torch": torch})
    assert torch.autograd.gradcheck(function, leaf(3, 4))
    assert torch.autograd.gradgradcheck(function, leaf(3, 4), fast_mode=True)


def test_casts_complex_numbers_and_lazy_conjugation():
    x = leaf(4).float().detach().requires_grad_()
    rs.concatenate([x, torch.arange(2, dtype=torch.int16)], dtype=torch.bfloat16).sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (torch.float32, [1] * 4)
    z = torch.tensor([1 + 2j, 3 - 1j], dtype=torch.complex128, requires_grad=True)
    assert torch.autograd.gradcheck(lambda z: (rs.pad(z.conj(), 1, "edge"), rs.flip(z.conj().imag)), z)


ONE_TO_ONE = """
torch.roll(x, (-2, -2), (1, 2)).view(2, 2, 4, 2, 4, 3).permute(0, 1, 3, 2, 4, 5).reshape(-1, 16, 3)
torch.cat([x[:, 0::2, 0::2], x[:, 1::2, 0::2], x[:, 0::2, 1::2], x[:, 1::2, 1::2]], -1)
F.pad(x[:, 1:7:3], (0, 0, 2, 1)).flip(1).float()
torch.stack(x.unbind(-1)[::-1])
torch.cat([x.transpose(1, 2)[:, :3], x[:, :, 3:].transpose(1, 2)], 1)
""".strip().splitlines()


@pytest.mark.parametrize("code", ONE_TO_ONE)
def test_the_backward_of_a_one_to_one_chain_is_one_pass_and_no_arithmetic(code):
    function = eval(f"lambda x: {code}", {"torch": torch, "F": F})
    x = leaf(2, 8, 8, 3)
    y = rs.fuse(function)(x)
    assert y.grad_fn.next_functions[0][0].variable is x
    weights = torch.rand_like(y)
    assert count_passes(lambda: y.backward(weights)) == 1
    assert torch.equal(x.grad, torch.autograd.grad(function(x), x, weights)[0])


@pytest.mark.parametrize("shape", [(1,), (0, 1)])
def test_an_input_that_is_cropped_away_gets_zeros(shape):
    assert_same_gradients(lambda x: F.pad(x, (1, -1)), shape)


def test_a_captured_parameter():
    token = torch.nn.Parameter(torch.ones(1, 2))
    prepend = rs.fuse(lambda x: torch.cat([token.expand(2, -1), x, token]).flip(0))
    prepend(torch.zeros(3, 2)).sum().backward()
    assert token.grad.tolist() == [[3, 3]]
    rs.fuse(lambda x: rs.concatenate([x, token]))(np.zeros((1, 2), "f4")).sum().backward()
    assert token.grad.tolist() == [[4, 4]]


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("flip", [lambda x: x.flip(0), rs.flip, rs.fuse(lambda x: x.flip(0))])
def test_an_inner_mode_stops_only_its_own_steps(mode, flip):
    def function(x):
        before = x.roll(1)[1:]
        with mode():
            constant = flip(before)
            assert not constant.requires_grad
        return torch.cat([before, constant, x])

    assert_same_gradients(function, (4,))


def test_an_inner_enable_grad():
    @rs.fuse
    def function(x):
        constant = x.flip(0)
        assert x.requires_grad
        with torch.enable_grad():
            return torch.cat([constant, x[1:]])

    x = leaf(3)
    with torch.no_grad():
        y = function(x)
        assert not rs.flip(x).requires_grad
    y.sum().backward()
    assert x.grad.tolist() == [0, 1, 1]


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


@pytest.mark.parametrize(
    "code",
    [
        "torch.cat([x.detach(), x, w.data])",
        "(x.flip(0) * w).roll(1) + x.flip(0).sum()",
        "torch.cat([Reverse.apply(x.flip(0)).roll(1), w])",
        "[y := x.flip(0), z := y.roll(1), y.mul_(w), torch.cat([y, z])][3]",
        "[y := x.flip(0), v := y[1:], y.mul_(w), Reverse.apply(v)][3]",
        "[y := x.flip(0), y[1:].mul_(w[1:]), y.roll(1)][2]",
        "[y := x.flip(0), y.__setitem__(0, w[1]), y.roll(1)][2]",
        "checkpoint(lambda y: y.roll(1) * w, x.flip(0), use_reentrant=True)",
        "checkpoint(lambda y: y.roll(1) * w, x.flip(0), use_reentrant=False)",
        "[y := x.flip(0), y.register_hook(lambda g: 2 * g), y.roll(1)][2]",
        "torch.autograd.grad((x.flip(0) * w).pow(2).sum(), x, create_graph=True)[0]",
    ],
)
def test_moves_among_other_steps(code):
    from torch.utils.checkpoint import checkpoint

    names = {"torch": torch, "Reverse": Reverse, "checkpoint": checkpoint}
    assert_same_gradients(eval(f"lambda x, w: {code}", names), (3,), (3,))


def test_a_plain_value_gains_a_gradient_in_a_write():
    weight = leaf(3)

    @rs.fuse
    def function(x):
        y = x.flip(0)
        y[0] = weight[0]
        return Reverse.apply(y)

    function(torch.ones(3, dtype=torch.float64)).sum().backward()
    assert weight.grad.tolist() == [-1, 0, 0]


def test_a_hook_that_would_miss_a_gradient_is_refused():
    def function(x):
        y = x.flip(0)
        z = y.roll(1)
        y.register_hook(print)
        return z

    with pytest.raises(RuntimeError, match="register_hook would miss the gradient"):
        rs.fuse(function)(leaf(3))


def test_results_of_separate_graphs_stay_separate():
    x, w = leaf(3), leaf(3)
    first, second, plain = rs.fuse(lambda *xs: [x.flip(0) for x in xs])(x * x, w * w, torch.ones(2))
    first.sum().backward()
    second.mul_(2).sum().backward()
    assert not plain.requires_grad
    torch.testing.assert_close((x.grad, w.grad), (2 * x, 4 * w))


def test_the_graph_keeps_no_input_alive():
    x = leaf(3) + 1
    watcher = weakref.ref(x)
    y = rs.fuse(lambda x: x.flip(0)[1:])(x)
    del x
    gc.collect()
    assert watcher() is None
    y.sum().backward()


def test_a_channels_last_input_gets_a_channels_last_gradient():
    x = leaf(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    y = rs.flip(x, 3)
    assert torch.autograd.grad(y, x, torch.ones(y.shape, dtype=y.dtype))[0].stride() == x.stride()


@pytest.mark.parametrize(
    "code",
    [
        "rs.flip(x, out=plain)",
        "rs.flip(plain, out=x)",
        "rs.fill(x, 0)",
        "rs.fill(plain, x[0, 0])",
        "rs.pad(plain, 1, constant_values=x[0, 0])",
        "rs.fuse(rs.flip)(x, out=plain)",
        "rs.reorder(x, 'ba')",
        "rs.copy(rs.Tensor(x, 'ba'))",
        "rs.plan(rs.flip, x)",
        "rs.plan(rs.flip, plain)(x)",
        "rs.plan(lambda y: torch.cat([y, x]), plain)",
    ],
)
def test_what_cannot_carry_a_gradient_refuses_it(code):
    x, plain = leaf(2, 2), torch.zeros(2, 2, dtype=torch.float64)
    with pytest.raises(RuntimeError, match="requires a gradient"):
        eval(code, {"rs": rs, "torch": torch, "x": x, "plain": plain})
    assert not plain.any()


def test_forward_mode_and_function_transforms_go_through_pytorch():
    function, x = rs.fuse(lambda x: x.flip(0)[1:]), torch.arange(3.0)
    assert torch.func.grad(lambda x: function(x).sum())(x).tolist() == [1, 1, 0]
    assert torch.vmap(function)(x.expand(2, 3)).tolist() == [[1, 0]] * 2
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(x, 2 * x)
        assert torch.autograd.forward_ad.unpack_dual(function(dual)).tangent.tolist() == [2, 0]
        with pytest.raises(RuntimeError, match="forward-mode gradient"):
            rs.flip(dual)
    for transform in torch.vmap(rs.flip), torch.func.grad(lambda x: rs.flip(x).sum()):
        with pytest.raises((BufferError, ValueError), match=r"^flip: m "):
            transform(x.expand(2, 3))


def test_autograd_notices_a_write_to_a_saved_tensor():
    weight, saved = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * saved).sum()
    rs.fill(saved, 0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
