import numpy as np
import pytest
from checks import assert_same, count_passes, numbered

import restride as rs


def test_the_function_runs_once_and_the_plan_on_any_memory():
    calls = []
    plan = rs.plan(lambda x: calls.append(repr(x)) or np.pad(x, 1).T, numbered(2, 3))
    unaligned = np.ndarray((2, 3), np.int32, np.arange(40, dtype=np.uint8), offset=1)
    for x in -numbered(2, 3), unaligned:
        assert_same(plan(x), np.pad(x, 1).T)
    assert calls == ["<int32 (2, 3) in a plan>"]
    assert count_passes(lambda: plan(unaligned)) == 0


def test_it_explains_itself():
    plan = rs.plan(lambda x: np.split(x.T, 3), numbered(2, 3))
    assert "int32" in plan.explain()
    assert repr(plan) == "<restride.Plan: inputs=1, outputs=3, passes=1>"
    assert isinstance(plan, rs.Plan)


def test_nests_keywords_and_constants():
    def function(pair, shift, *, named):
        return {"joined": np.concatenate(pair), "rest": (np.roll(named["x"], shift), "text")}

    plan = rs.plan(function, [numbered(2), numbered(3)], 1, named={"x": numbered(4), "unused": 0.0})
    args, kwargs = ((-numbered(2), -numbered(3)), 1), {"named": {"unused": 0.0, "x": -numbered(4)}}
    assert_same(plan(*args, **kwargs), function(*args, **kwargs))


def test_captured_arrays_are_frozen():
    captured = numbered(2)
    plan = rs.plan(lambda x: (np.concatenate([x, captured]), captured), numbered(1))
    captured[:] = 0
    plan(numbered(1))[1][:] = 0
    assert [part.tolist() for part in plan(-numbered(1))] == [[-1, 1, 2], [1, 2]]


def test_a_list_of_constants_is_frozen():
    shape = [2, 3]
    plan = rs.plan(np.reshape, numbered(6), shape)
    shape.reverse()
    with pytest.raises(ValueError, match="got 3 where the plan was made for 2"):
        plan(numbered(6), shape)


def test_strides_that_are_never_used_may_differ():
    plan = rs.plan(np.flip, numbered(1, 4))
    assert plan(numbered(3, 9)[:1, :4]).tolist() == [[4, 3, 2, 1]]


def test_single_elements_can_be_moved():
    assert rs.plan(lambda x: np.stack([x[2], x[0]]), numbered(3))(numbered(3)).tolist() == [3, 1]


def test_a_plan_works_inside_a_fused_function():
    plan = rs.plan(np.transpose, numbered(2, 3))
    assert_same(rs.fuse(lambda x: plan(np.roll(x, 1)))(numbered(2, 3)), np.roll(numbered(2, 3), 1).T)


@pytest.mark.parametrize(
    ("args", "error", "message"),
    [
        (
            (numbered(3, 3), 0.0),
            ValueError,
            r"input 0 is int32 \(3, 3\), but the plan was made for int32 \(2, 3\)",
        ),
        ((numbered(3, 2).T, 0.0), ValueError, r"input 0 is int32 \(2, 3\).*strides \(4, 8\)"),
        ((numbered(2, 3, dtype="f4"), 0.0), TypeError, "input 0 is float32"),
        ((numbered(2, 3, dtype=">i4"), 0.0), TypeError, "input 0 is >i4"),
        (([[1]], 0.0), TypeError, "input 0 must be an array, not a sequence of 1"),
        ((numbered(2, 3), -0.0), ValueError, "got -0.0 where the plan was made for 0.0"),
        ((numbered(2, 3), numbered(2)), ValueError, "got an array where the plan was made for 0.0"),
        ((numbered(2, 3),), TypeError, "got 1 positional arguments, but the plan was made for 2"),
    ],
)
def test_other_arguments_are_refused(args, error, message):
    plan = rs.plan(lambda x, value: np.pad(x, 1, constant_values=value), numbered(2, 3), 0.0)
    out = np.zeros((4, 5), np.int32)
    with pytest.raises(error, match="^plan: " + message):
        plan(*args, out=out)
    assert not out.any()


def test_another_layout_is_refused():
    tensor = rs.reorder(numbered(1, 8, 2, 2), "nChw8c")
    with pytest.raises(ValueError, match=r"made for int32 .* nChw8c"):
        rs.plan(rs.copy, tensor)(numbered(1, 8, 2, 2))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x + 1", "cannot record __add__"),
        ("np.sqrt(x)", "cannot record numpy.sqrt"),
        ("np.sum(x)", "cannot record numpy.sum"),
        ("x.max()", "cannot record the method max"),
        ("x.strides", "cannot record the attribute strides"),
        ("x.__setitem__(0, 0)", "cannot record assignment"),
        ("x[x]", "cannot record"),
        ("np.roll(x, x[0, 0])", "cannot record"),
        ("np.ascontiguousarray(x)", "restride.copy"),
        ("np.array([x, x])", "np.stack"),
        ("rs.copy(x, out=np.empty((2, 2), 'i4'))", "cannot record copy with out="),
        ("np.pad(x, 1, 'mean')", "^pad: mode must be"),
        ("x.reshape(4, order='F')", "^reshape: order must be"),
        ("x.astype('u1')", "^astype: cannot cast"),
        ("np.concatenate([x, x.astype('f4')])", "^concatenate: input 1 has type"),
        ("np.concatenate([x, np.ma.zeros((1, 2), 'i4')])", "^concatenate: .*MaskedArray"),
        ("x.shape", "must return arrays"),
    ],
)
def test_anything_but_a_move_is_an_error(code, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rs.plan(lambda x: eval(code, {"np": np, "rs": rs, "x": x}), numbered(2, 2))


def test_a_value_that_escapes_has_no_elements():
    kept = []
    rs.plan(lambda x: kept.append(x[1:]) or x, numbered(3))
    for use in (
        np.asarray,
        rs.fuse(lambda x: x.sum()),
        lambda x: rs.plan(lambda y: np.concatenate([y, x]), numbered(1)),
    ):
        with pytest.raises(TypeError, match="cannot record"):
            use(kept[0])
