"""An evaluated value lies in memory as NumPy's own array would, for code that can tell."""

import random

import numpy as np
import pytest
import random_steps
from checks import assert_fresh, assert_fuse_changes_nothing, assert_same, count_passes, numbered
from hypothesis import given, note
from hypothesis import strategies as st

import restride as rs

MORE_STEPS = """
x.T
x.T
x.astype("f8")
np.copy(x)
x.copy()
x.copy("K")
x.ravel()
x.flatten()
np.tile(x, 1)
np.tile(x, (1,) * (x.ndim + 1))
np.roll(x, 1)
np.fft.fftshift(x)
np.hstack([x, x.copy()])
np.dstack([x, x])
np.concatenate([x.T.copy().T, x], dtype="f8")
np.concatenate([x, np.ones(x.shape, x.dtype, "F")])
np.broadcast_to(x, (2, *x.shape))
np.lib.stride_tricks.sliding_window_view(x, min(2, len(x)), 0)
x[..., [0, -1]]
x[[0, -1]]
x[None, 0, ..., None, [[0], [0]]]
x[:, None, [0, 0]] if x.ndim > 1 else x
rs.flip(x)
""".strip().splitlines()

WITNESSES = [
    "[n for n, extent in zip(x.strides, x.shape) if extent > 1]",
    "(x.tobytes('A'), (x + 1).ravel('K'), np.pad(x, 1, 'maximum').ravel('K'), x.ravel('K'), x.ravel('A'))",
    "(x.flags.writeable and x.reshape(-1).fill(0), x)",
    "(x.flags.writeable and x.T.reshape(-1).fill(0), x)",
]


@given(st.data(), st.lists(st.integers(1, 4), min_size=2, max_size=4), st.sampled_from(WITNESSES))
def test_random_chains_have_numpys_strides(data, shape, witness):
    x = y = numbered(*shape).transpose(data.draw(st.permutations(range(len(shape)))))
    steps = []
    for _ in range(data.draw(st.integers(1, 5))):
        kinds = [random_steps.views, random_steps.copies, random_steps.reshape]
        step = data.draw(st.one_of(*(kind(y.shape) for kind in kinds)) | st.sampled_from(MORE_STEPS))
        result = eval(step, {"np": np, "rs": rs, "x": y})
        if 0 < result.size < 5000 and result.ndim < 7:
            steps.append(step)
            y = result
    note(steps)

    def function(x):
        for step in [*steps, witness]:
            x = eval(step, {"np": np, "rs": rs, "x": x})
        return x

    fused = rs.fuse(function)
    for _ in range(2):  # the second call follows the tape
        assert_same(fused(np.copy(x)), function(np.copy(x)))


@pytest.mark.parametrize(
    "copy",
    ["x.T.astype('f4')", "np.copy(x.T)", "np.concatenate([x.T, x.T])", "np.pad(x.T, 1)", "x[:, [1, 0]]"],
)
def test_a_write_through_a_reshape_of_a_column_major_copy_is_lost(copy):
    def function(x):
        y = eval(copy, {"np": np, "x": x})
        y.reshape(-1)[0] = 99
        return y, y.ravel("K")

    assert 99 not in function(numbered(3, 4))[0]
    assert_fuse_changes_nothing(function, numbered(3, 4))


def test_updates_in_place_keep_the_order_and_spare_earlier_copies():
    def function(x):
        y = x.T.astype("f4")
        y += 1
        earlier = np.roll(y, 1, 0)
        y[0] = 7
        y *= y
        return earlier, y, y.ravel("K")

    assert_fuse_changes_nothing(function, numbered(3, 4))


def test_several_updates_take_one_pass_to_a_row_major_result():
    @rs.fuse
    def function(x):
        y = x.T.astype("f4")
        y -= 1
        y /= 2
        y[0] = 0
        return y

    x = numbered(3, 4)
    assert count_passes(lambda: function(x)) == 1
    assert_fresh(function(x), x)
    assert_same(function(x), function.__wrapped__(x))


@pytest.mark.filterwarnings("ignore:.*shuffl")
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
class TestShuffle:
    @pytest.mark.parametrize("x", [numbered(6, 2), numbered(12).view("i4,i4")])
    def test_rows_are_refused_before_any_is_lost(self, make, x):
        argument = x.copy()
        with pytest.raises(TypeError, match=r"shuffle.*np\.asarray"):
            rs.fuse(lambda x: make(0).shuffle(x))(argument)
        assert_same(argument, x)

    def test_elements_and_real_arrays_are_shuffled(self, make):
        assert_fuse_changes_nothing(lambda x: make(0).shuffle(x), numbered(9))
        assert_fuse_changes_nothing(lambda x: make(0).shuffle(np.asarray(x)), numbered(6, 2))
        assert_fuse_changes_nothing(lambda x: make(0).permutation(x), numbered(6, 2))


def test_rows_can_still_be_assigned_to_each_other():
    def function(x):
        x[0] = x[1]
        x[2], x[3] = x[3], x[2]
        random.Random(0).shuffle(x)

    assert_fuse_changes_nothing(function, numbered(6, 2))


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize("step", ["x", "x.T", "x.transpose(1, 2, 0)[::-1]", "x.T[::2]", "x[:1].T", "x[0, 0]"])
def test_arrays_made_like_a_value_have_its_order(step, order):
    def function(x):
        like = np.zeros_like(eval(step, {"x": x}), order=order)
        return [stride for stride, extent in zip(like.strides, like.shape, strict=True) if extent > 1]

    assert_fuse_changes_nothing(function, numbered(2, 3, 4))
