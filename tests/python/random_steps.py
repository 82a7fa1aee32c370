"""Hypothesis strategies for one step of a chain: a line of NumPy code on an array `x` of a given shape."""

import math

from hypothesis import strategies as st

PAD_MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def axes(shape):
    return st.integers(-len(shape), len(shape) - 1)


def for_each_axis(shape, strategy):
    return st.tuples(*[strategy] * len(shape))


@st.composite
def basic_index(draw, shape):
    items = []
    for n in shape:
        bounds = st.none() | st.integers(-n - 1, n + 1)
        step = draw(st.sampled_from([1, 1, -1, 2, -2, 3]))
        window = slice(draw(bounds), draw(bounds), step)
        items.append(window if range(n)[window] or draw(st.integers(0, 9)) == 0 else slice(None, None, step))
    if len(shape) > 1 and shape[0] and draw(st.booleans()):
        items[0] = draw(st.integers(-shape[0], shape[0] - 1))
    return f"x[{tuple(items)}]"


@st.composite
def pad(draw, shape):
    widths = draw(for_each_axis(shape, st.tuples(st.integers(0, 3), st.integers(0, 3))))
    mode = draw(st.sampled_from(PAD_MODES)) if all(shape) else "constant"
    value = f", constant_values={draw(st.integers(0, 100))}" if mode == "constant" else ""
    return f"np.pad(x, {widths}, {mode!r}{value})"


@st.composite
def take(draw, shape):
    axis = draw(axes(shape))
    indices = draw(st.lists(st.integers(-shape[axis], shape[axis] - 1), max_size=4)) if shape[axis] else []
    return f"np.take(x, {indices}, {axis})"


@st.composite
def reshape(draw, shape):
    rest, extents = math.prod(shape), []
    for _ in range(draw(st.integers(0, 3)) if rest else 0):
        extents.append(draw(st.sampled_from([n for n in range(1, min(rest, 12) + 1) if rest % n == 0])))
        rest //= extents[-1]
    return f"x.reshape({(*extents, rest)})"


def views(shape):
    return st.one_of(
        basic_index(shape),
        st.permutations(range(len(shape))).map("x.transpose({})".format),
        st.builds("np.flip(x, {})".format, axes(shape)),
        st.builds("np.array_split(x, 2, {})[{}]".format, axes(shape), st.integers(0, 1)),
        st.builds("np.expand_dims(x, {})".format, axes(shape)),
    )


def copies(shape):
    return st.one_of(
        pad(shape),
        take(shape),
        st.builds("np.roll(x, {}, {})".format, st.integers(-9, 9), axes(shape)),
        st.builds("np.concatenate([x, np.flip(x)], {})".format, axes(shape)),
        st.builds("np.stack([np.flip(x), x], {})".format, axes(shape)),
        st.builds("np.tile(x, {})".format, for_each_axis(shape, st.integers(1, 2))),
        st.builds("np.repeat(x, {}, {})".format, st.integers(1, 3), axes(shape)),
    )
