"""PyTorch's own functions are recorded, with its values, strides, views and gradients."""

import math
import pickle

import pytest
from checks import count_passes
from hypothesis import given, note
from hypothesis import strategies as st

import restride as rs

torch = pytest.importorskip("torch")
from torch_steps import NAMES, F, steps  # noqa: E402


def numbered(*shape, dtype=torch.float64):
    return torch.arange(1, math.prod(shape) + 1).to(dtype).reshape(shape)


def channels_last(*shape):
    return numbered(*shape).contiguous(memory_format=torch.channels_last)


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def as_function(*lines):
    def function(x):
        for line in lines:
            x = eval(line, NAMES | {"x": x})
        return x

    return function


def first_and_repeated(fused, x):
    """The result of a first call on a copy of `x`, and of one that follows the tape of calls on zeros."""
    results = [fused(argument) for argument in (x.clone(), x * 0, x * 0, x.clone())]
    return results[0], results[-1]


def real_strides(x):
    return [stride for stride, extent in zip(x.stride(), x.shape, strict=True) if extent > 1]


@st.composite
def programs(draw):
    """An input, lines that work on it one after another, and those that PyTorch refused on the way."""
    x = numbered(*draw(st.lists(st.sampled_from([1, 2, 2, 3, 4, 4]), min_size=2, max_size=5)))
    formats = {4: torch.channels_last, 5: torch.channels_last_3d}
    if x.ndim in formats and draw(st.booleans()):
        x = x.clone(memory_format=formats[x.ndim])
    y, lines, refused = x, [], []
    for _ in range(draw(st.integers(1, 6))):
        line = draw(steps(y.shape))
        try:
            result = as_function(line)(y)
        except (RuntimeError, IndexError, ValueError) as error:
            refused.append(([*lines, line], type(error)))
            continue
        if 0 < result.numel() < 3000 and 1 < result.ndim < 7:
            lines.append(line)
            y = result
    note(lines)
    return x, lines, refused


@given(programs())
def test_values_strides_and_errors_are_pytorchs(program):
    x, lines, refused = program
    function = as_function(*lines)
    expected = function(x)

    def with_strides(x):
        y = function(x)
        return y, real_strides(y), real_strides(torch.from_dlpack(y))

    for result, claimed, evaluated in first_and_repeated(rs.fuse(with_strides), x):
        assert_equal(result, expected)
        assert claimed == evaluated == real_strides(expected)
    assert_equal(first_and_repeated(rs.fuse(function), x), (expected, expected))
    for failing, error in refused:
        if "shuffle" not in failing[-1]:  # PyTorch lacks kernels for some strides
            with pytest.raises(error):
                rs.fuse(as_function(*failing))(x)


@given(programs())
def test_gradients_are_pytorchs(program):
    x, lines, _ = program
    function, x = as_function(*lines), x.requires_grad_()
    expected = function(x)
    weights = numbered(*expected.shape)
    assert_equal(
        torch.autograd.grad(rs.fuse(function)(x), x, weights), torch.autograd.grad(expected, x, weights)
    )


@given(programs())
def test_a_write_reaches_the_tensors_that_it_would_without_fuse(program):
    x, lines, _ = program

    def function(x):
        values = [x]
        for line in lines:
            values.append(as_function(line)(values[-1]))
        values[-1].zero_()
        return values

    assert_equal(first_and_repeated(rs.fuse(function), x), (function(x.clone()),) * 2)


ONE_PASS = """
torch.cat([x, x[:, :1]], dim=1)
torch.stack([x, x.flip(2, 3)], 2)
x.split([1, 3], 1)
torch.chunk(x, 3, dim=-1)
x.unbind(1)
x.narrow(2, -3, 2).select(0, 1).T
x[1, :, None, ::2][..., [2, 1, 0]]
x.permute(0, 2, 3, 1).contiguous().view(2, -1, 4)
x.transpose(1, 2).reshape(8, -1).t()
x.flatten(2).unflatten(1, (2, 2)).unsqueeze(0).squeeze(0)
x[:1].expand(3, -1, -1, -1).repeat(1, 2, 1, 1).repeat_interleave(2, -1)
torch.roll(x, shifts=(-1, 2), dims=(2, 3))
x.to(torch.bfloat16).float().to("cpu", torch.float16).type_as(x)
F.pad(x, (1, 2, -1, 0), value=-3)
F.pad(x, (-2, 2, 1, 1), "reflect")
F.pad(F.pad(x, (2, 0, 0, 1), "replicate"), (1, -1, 0, 0), "circular")
F.pixel_shuffle(x, 2)
torch.nn.PixelUnshuffle(2)(x[0])
rs.rearrange(x, "b c h w -> (b h) w c").flip(0)
""".strip().splitlines()


@pytest.mark.parametrize("make", [numbered, channels_last])
@pytest.mark.parametrize("line", ONE_PASS)
@pytest.mark.filterwarnings("ignore:The use of `x.T`")
def test_it_is_recorded_whole(line, make):
    function, x = as_function(line), make(2, 4, 4, 6)
    plan = rs.plan(function, x)
    assert plan.passes == 1
    assert_equal(plan(x), function(x))
    assert count_passes(lambda: assert_equal(rs.fuse(function)(x), plan(x))) == 1


def test_reflection_pads_before_it_crops():
    pad = rs.plan(lambda x: F.pad(x, (-2, 2), "reflect"), numbered(1, 4))
    assert pad(numbered(1, 4) - 1).tolist() == [[2, 3, 2, 1]]


@pytest.mark.parametrize("target", [torch.float16, torch.bfloat16, torch.float32])
def test_casts_and_constants_round_as_pytorchs_do(target):
    ties = [1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40]
    for x in torch.tensor(ties, dtype=torch.float64), torch.tensor([2**30 + 2**22 + 1], dtype=torch.int32):
        for value in ties:
            function = as_function(f"F.pad(x.to({target}), (1, 0), value={value!r})")
            assert_equal(rs.plan(function, x)(x), function(x))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bool, torch.float8_e4m3fn, torch.complex64])
def test_other_types(dtype):
    function, x = as_function("F.pad(x.mT, (1, 0), value=1)"), numbered(2, 3, dtype=dtype)
    assert_equal(rs.plan(function, x)(x), function(x))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("rs.copy(x[:, 1:])", "x[:, 1:].clone()"),
        ("rs.astype(x, torch.float32)", "x.float()"),
        ("rs.pad(x, {3: 1})", "F.pad(x, (1, 1))"),
        ("rs.pad(x, {3: 1}, 'reflect')", "F.pad(x, (1, 1, 0, 0), 'reflect')"),
        ("rs.pad(x, {3: 1}, 'wrap')", "F.pad(x, (1, 1, 0, 0), 'circular')"),
        ("rs.concatenate([x, x], 1)", "torch.cat([x, x], 1)"),
        ("rs.concatenate([x, x.contiguous()], 1)", "torch.cat([x, x.contiguous()], 1)"),
        ("rs.flip(x, 3)", "x.flip(3)"),
        ("rs.roll(x, 1, 2)", "x.roll(1, 2)"),
        ("rs.split(x, 2, 1)[1]", "x.chunk(2, 1)[1].clone()"),
        ("rs.depth_to_space(x, 2, 'CRD')", "F.pixel_shuffle(torch.cat([x, x], 1), 2)[:, :2].clone()"),
        ("rs.copy(x, 'C')", "x.roll(0, 2)"),
        ("rs.tile(x, (1, 2))", "x.tile(1, 2)"),
        ("rs.copy(x, 'C')", "x.contiguous()"),
    ],
)
def test_channels_last_stays_where_pytorch_keeps_it(ours, theirs):
    x = channels_last(2, 8, 3, 5)
    expected = as_function(theirs)(x)
    for function in as_function(ours), rs.fuse(as_function(ours)), rs.fuse(as_function(theirs)):
        assert_equal(function(x), expected)
        assert function(x).stride() == expected.stride()


def test_a_pickled_plan_keeps_channels_last():
    x = channels_last(2, 3, 4, 5)
    plan = pickle.loads(pickle.dumps(rs.plan(lambda x: x.flip(3), x)))
    assert_equal(plan(x), x.flip(3))
    assert plan(x).stride() == x.stride()


def test_other_results_are_row_major_unless_the_code_asks():
    images = numbered(2, 3, 5, 4)
    assert rs.fuse(as_function("x.permute(0, 3, 1, 2).float()"))(images).is_contiguous()
    asked = rs.fuse(as_function("x.flip(0).contiguous(memory_format=torch.channels_last)"))(images)
    assert asked.is_contiguous(memory_format=torch.channels_last)


def test_recording_goes_on_after_arithmetic_and_with_random_offsets():
    @rs.fuse
    def function(x):
        top = (x.max() // 20).long()
        return F.pad(x[top : top + 2], (1, 1)).flip(0)

    x = numbered(5, 4)
    assert_equal(function(x), function.__wrapped__(x))
    assert count_passes(lambda: function(x)) == 1


@pytest.mark.parametrize("shape", [(), (0, 3), (3,), (2, 0, 2)])
def test_tensors_without_axes_or_elements(shape):
    lines = "x.flip(0) x.roll(1) x.unsqueeze(0) x.flatten() x.transpose(0,-1) x.squeeze(0) x[...]"
    for line in [*lines.split(), "x.repeat(2, 2, 2).float()", "torch.stack([x, x])"]:
        x = numbered(*shape)
        assert_equal(rs.fuse(as_function(line))(x), as_function(line)(x))


def test_autocast_keeps_its_say():
    function, x = as_function("F.pad(x, (1, 1), 'reflect')"), numbered(2, 3, dtype=torch.bfloat16)
    with torch.autocast("cpu"):
        assert_equal(rs.fuse(function)(x), function(x))


def test_einops_is_recorded():
    einops = pytest.importorskip("einops")
    x = numbered(2, 4, 6)
    plan = rs.plan(lambda x: einops.repeat(x, "b (h p) w -> (b p) h (w 2)", p=2), x)
    assert_equal(plan(x), rs.rearrange(x, "b (h p) w -> (b p) h (w 2)", p=2))


def test_a_plan_names_what_it_cannot_record():
    with pytest.raises(TypeError, match="cannot record PyTorch's tril"):
        rs.plan(torch.tril, numbered(2, 2))
