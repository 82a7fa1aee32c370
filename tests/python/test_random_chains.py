"""Random programs, run with and without `fuse`."""

import numpy as np
import random_steps
from checks import assert_fresh, assert_one_pass, assert_same, first_and_repeated, numbered
from hypothesis import assume, given, note
from hypothesis import strategies as st

import restride as rs

MAX_SIZE = 20_000
MAX_RANK = 6


@st.composite
def inputs(draw):
    shape = draw(st.lists(st.integers(1, 7), min_size=1, max_size=4))
    x = numbered(*shape, dtype=draw(st.sampled_from(["u1", "i2", "f4", "f8", "c16"])))
    return draw(st.sampled_from([x, x.T, x[::-1], x[..., ::2]]))


def apply(step, x):
    return eval(step, {"np": np, "x": x})


def is_small(x):
    return x.size <= MAX_SIZE and x.ndim <= MAX_RANK


def draw_chain(data, x, *kinds_of_step):
    steps = []
    for _ in range(data.draw(st.integers(1, 6))):
        if is_small(x):
            steps.append(data.draw(st.one_of(*(kind(x.shape) for kind in kinds_of_step))))
            x = apply(steps[-1], x)

    def chain(x):
        for step in steps:
            x = apply(step, x)
        return x

    return chain, " ".join(steps)


@given(st.data(), inputs())
def test_a_chain_without_reshapes_is_one_pass(data, x):
    chain, code = draw_chain(data, x, random_steps.views, random_steps.copies)
    # Wide mirrored pads multiply each other's pieces on every axis, until a second pass is cheaper.
    assume(sum(code.count(mode) for mode in ("reflect", "symmetric", "wrap")) <= 1)
    assert_one_pass(chain, x)


@given(st.data(), inputs())
def test_a_chain_with_reshapes_is_right_even_where_it_is_cut(data, x):
    chain, _ = draw_chain(
        data, x, random_steps.views, random_steps.copies, random_steps.reshape, random_steps.reshape
    )
    plan = rs.plan(chain, x)
    assert plan.passes == 1 or "cut" in plan.explain()
    for result in plan(x), *first_and_repeated(rs.fuse(chain), x):
        assert_same(result, chain(x))
        assert_fresh(result, x)


# They stand between the moves, and each keeps its array for later steps.
EFFECTS = [
    "x.__setitem__(..., 7) or x",
    "x.__setitem__(slice(1), x[::-1][:1]) or x",
    "x.__iadd__(1)",
    "np.negative(x, out=x)",
    "np.copyto(x[::2], 3) or x",
    "x.fill(x.size % 100) or x",
    "x + 1",
    "x[x != 2]",
    "np.asarray(x)",
    "x.view()",
    "[x.tolist(), x][1]",
]


@given(st.data(), inputs())
def test_writes_reach_the_arrays_that_they_would_without_fuse(data, x):
    kinds = [
        random_steps.views,
        random_steps.copies,
        random_steps.reshape,
        lambda _: st.sampled_from(EFFECTS),
    ]
    expected, program = [x.copy()], []
    for _ in range(data.draw(st.integers(2, 12))):
        source = data.draw(st.sampled_from([i for i, y in enumerate(expected) if is_small(y)]))
        step = data.draw(data.draw(st.sampled_from([*kinds, kinds[-1]]))(expected[source].shape))
        note(f"v{len(expected)} = {step}, for x = v{source}")
        program.append((step, source))
        expected.append(apply(step, expected[source]))

    @rs.fuse
    def run(x):
        values = [x]
        for step, source in program:
            values.append(apply(step, values[source]))
        return values

    for argument in [x.copy() for _ in range(3)]:  # the later calls follow the tape
        assert_same(run(argument), expected)
        assert_same(argument, expected[0])
