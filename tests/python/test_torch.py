import numpy as np
import pytest

import restride as rs

torch = pytest.importorskip("torch")


def numbered(*shape):
    return torch.arange(1.0, np.prod(shape) + 1).reshape(shape)


def assert_equal(actual, expected):
    assert type(actual) is torch.Tensor
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    "name",
    "bool uint8 int64 float16 bfloat16 float32 complex64 float8_e4m3fn float8_e5m2".split(),
)
def test_tensors_give_tensors(name):
    x = numbered(3, 4).to(getattr(torch, name))[:, 1:]
    for transpose in rs.transpose, rs.fuse(np.transpose), rs.plan(np.transpose, x):
        result = transpose(x)
        assert_equal(result, x.T)
        assert result.is_contiguous()
        assert result.data_ptr() % 64 == 0


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_degenerate_shapes(shape):
    assert_equal(rs.copy(torch.ones(shape)), torch.ones(shape))


def test_casts_constants_and_layouts():
    x = numbered(1, 3, 2, 2)
    padded = torch.nn.functional.pad(x.bfloat16(), [1] * 8, value=2.5)
    assert_equal(rs.pad(rs.astype(x, torch.bfloat16), 1, constant_values=2.5), padded)
    assert_equal(rs.reorder(x, "nhwc").data, x.permute(0, 2, 3, 1))
    assert_equal(rs.concatenate([x.numpy(), x]), torch.cat([x, x]))


def test_packed_types_are_refused():
    with pytest.raises(TypeError, match=r"^copy: packed sub-byte types"):
        rs.copy(torch.zeros(4, dtype=torch.uint8).view(torch.float4_e2m1fn_x2))


@pytest.mark.parametrize("make", [lambda: torch.empty(2, device="meta"), lambda: torch.eye(2).to_sparse()])
def test_tensors_without_strided_memory_are_refused(make):
    with pytest.raises(BufferError, match=r"^copy: a cannot be exported"):
        rs.copy(make())
    assert rs.fuse(lambda x: x * 2)(make()).shape == make().shape


def test_lazy_conjugation_and_negation_are_honoured():
    conjugated = torch.tensor([1 + 2j, 3 + 4j]).conj()
    negated = conjugated.imag
    assert negated.is_neg()
    for x in conjugated, negated:
        assert rs.flip(x).tolist() == x.tolist()[::-1]
        assert rs.fuse(lambda x: x[1:])(x).tolist() == x.tolist()[1:]
        with pytest.raises(ValueError, match=r"^fill: out is a lazily negated or conjugated view"):
            rs.fill(x, 0)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_repeated_call_notices_what_the_memory_does_not_show(frozen):
    x, out = torch.tensor([1 + 2j, 3 + 4j]), torch.zeros(2, dtype=torch.complex64)
    flip = rs.plan(rs.flip, x) if frozen else rs.flip
    for scale in range(4):
        assert_equal(flip(x * scale), x.flip(0) * scale)
        version = out._version
        assert_equal(flip(x * scale, out=out), x.flip(0) * scale)
        assert out._version == version + 1
    for view in x.conj(), torch._neg_view(x):
        assert flip(view).tolist() == view.tolist()[::-1]
    if frozen:
        with pytest.raises(TypeError, match="input 0 is float64"):
            flip(x.view(torch.float64))
        with pytest.raises(RuntimeError, match="requires a gradient"):
            flip(x.requires_grad_())
    else:
        assert flip(x.view(torch.float64)).dtype == torch.float64
        assert flip(x.requires_grad_()).requires_grad


def test_numpys_functions_and_indexing_are_recorded():
    def function(x):
        assert isinstance(x, torch.Tensor)
        assert (x.shape, x.size(1), x.dtype, len(x), x.device.type) == ((2, 3), 3, torch.float32, 2, "cpu")
        return np.pad(np.stack(list(x[:, 1:])), (1, 0))

    x = numbered(2, 3)
    assert_equal(rs.plan(function, x)(x), torch.nn.functional.pad(x[:, 1:], (1, 0, 1, 0)))


@pytest.mark.parametrize(
    "code",
    [
        "x.transpose(0, 1)",
        "x[1:].repeat(2, 1)",
        "torch.cat([x, x[:, :1]], dim=1)",
        "x[:, [2, 0]] * x[0, 0] + x.sum()",
        "torch.as_tensor(x[1:]) + torch.tensor(x.tolist())",
        "torch.arange(9.0)[x[0].long()]",
        "torch.from_numpy(x[1:].numpy())",
        "torch.from_dlpack(x[1:])",
        "torch.from_numpy(np.asarray(x[1:]) * np.asarray(x).max())",
        "[y := x[1], x.add_(1), y][2]",
        "[y := np.expand_dims(x, 0), x.add_(1), torch.as_tensor(y)][2]",
        "[x.t_(), x[: x.shape[0] - 1]][1]",
    ],
)
def test_pytorch_code_keeps_its_meaning(code):
    function = eval(f"lambda x: {code}", {"torch": torch, "np": np})
    fused_input, plain_input = numbered(2, 3), numbered(2, 3)
    assert_equal(rs.fuse(function)(fused_input), function(plain_input))
    assert_equal(fused_input, plain_input)


def test_a_lazy_tensor_never_hands_out_a_null_pointer():
    with pytest.raises(RuntimeError, match="data pointer"):
        rs.fuse(torch.utils.dlpack.to_dlpack)(numbered(3))


def test_a_flipped_value_can_be_handed_to_pytorch():
    assert rs.fuse(lambda x: np.flip(x) + x.flip(0))(numbered(3)).tolist() == [6, 4, 2]
