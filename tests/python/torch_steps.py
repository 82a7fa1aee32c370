"""Hypothesis strategies for one line of PyTorch code on a tensor `x`. Some lines are errors."""

import torch
import torch.nn.functional as F
from hypothesis import strategies as st

import restride as rs

NAMES = {"torch": torch, "F": F, "rs": rs}

FIXED_STEPS = """
x.contiguous()
x.clone()
x.to(torch.float64)
x.to(torch.float64, copy=True, memory_format=torch.contiguous_format)
x.contiguous(memory_format=torch.channels_last)
x.to("cpu", memory_format=torch.channels_last)
x.clone(memory_format=torch.channels_last_3d)
x.view(-1)
x.view(len(x), -1)
x.reshape(-1, x.shape[-1])
x.view_as(x)
x.flatten(1)
x.unflatten(-1, (2, -1))
x.squeeze()
x.mT
x[None].expand(2, *x.shape)
x[..., :1].expand_as(x)
x[1:]
x[..., ::2]
x[:, 1::3]
x[-1]
x[None, ..., 0]
x[:, [1, 0, 1]]
x[..., [0, -1]]
x[0, ..., [0]]
x[[0, 0], 0]
x.roll(3)
x.roll((1, -2), (0, -1))
x.repeat_interleave(2)
x.tile(2)
x.repeat(2, *[1] * x.ndim)
F.pixel_shuffle(x, 2)
F.pixel_unshuffle(x, 2)
torch.stack(list(x)[::-1])
""".strip().splitlines()


def steps(shape):
    dim = st.integers(-len(shape), len(shape) - 1)
    count = st.integers(1, 3)
    widths = st.lists(st.tuples(*[st.integers(-1, 3)] * 2), min_size=1, max_size=3).map(lambda p: sum(p, ()))
    mode = st.sampled_from(["'reflect'", "'replicate'", "'constant'", "value=2.5"])
    return st.one_of(
        st.sampled_from(FIXED_STEPS),
        st.sampled_from(FIXED_STEPS),
        st.one_of(
            st.builds("F.pad(x, {}, {})".format, widths, mode),
            # With a negative width, PyTorch may leave elements of a circular pad unwritten.
            st.builds("F.pad(x, {}, 'circular')".format, widths.map(lambda pad: tuple(map(abs, pad)))),
            st.permutations(range(len(shape))).map("x.permute({})".format),
        ),
        st.one_of(
            st.builds("x.transpose({}, {})".format, dim, dim),
            st.builds("torch.movedim(x, {}, {})".format, dim, dim),
            st.builds("x.squeeze({})".format, dim),
            st.builds("x.unsqueeze(dim={})".format, dim),
            st.builds("x.narrow({}, {}, 1)".format, dim, st.integers(-2, 2)),
            st.builds("x.select({}, -1)".format, dim),
            st.builds("x.flip({})".format, dim),
            st.builds("torch.roll(x, {}, dims={})".format, st.integers(-4, 4), dim),
            st.builds("x.repeat_interleave({}, dim={})".format, count, dim),
            st.builds("x.repeat_interleave(torch.arange(x.size({0})), {0})".format, dim),
            st.builds("torch.cat([x, x.flip(0)], {})".format, dim),
            st.builds("torch.cat(x.chunk({0}, {1})[::-1], {1})".format, count, dim),
            st.builds("torch.split(x, {}, dim={})[-1]".format, count, dim),
            st.builds("torch.stack([x, x], {})".format, dim),
            st.builds("torch.stack(x.unbind({}), dim=-1)".format, dim),
        ),
    )
