"""Every way in gives on a GPU what it gives on the CPU, as an array of the same library."""

import pickle

import numpy as np
import pytest
from checks import assert_same, count_passes, numbered
from measure import listed

import restride as rs

X = numbered(2, 8, 6, 10)

OPERATIONS = {
    "copy": rs.copy,
    "slice": lambda x: rs.slice(x, (0, 1, 5, 2), (2, 3, 4, 3), (1, 2, -1, 3)),
    "pad": lambda x: rs.pad(x, [(0, 0), (1, 0), (2, 3), (4, 1)], constant_values=7),
    "reflect": lambda x: rs.pad(x, 1, mode="reflect"),
    "split": lambda x: rs.split(x, 5, 3),
    "array_split": lambda x: rs.array_split(x, 3, 1),
    "concatenate": lambda x: rs.concatenate([x, rs.flip(x, 2)], 3),
    "stack": lambda x: rs.stack([x, x, x], -1),
    "transpose": lambda x: rs.transpose(x, (3, 0, 2, 1)),
    "reshape": lambda x: rs.squeeze(rs.expand_dims(rs.reshape(x, (-1, 5)), 0), 0),
    "broadcast_to": lambda x: rs.broadcast_to(x, (3, *x.shape)),
    "tile": lambda x: rs.tile(x, (2, 1, 1, 2)),
    "repeat": lambda x: rs.repeat(x, 3, 3),
    "roll": lambda x: rs.roll(x, (1, -3), (1, 3)),
    "take": lambda x: rs.take(x, [4, 0, 4], 2),
    "astype": lambda x: rs.astype(rs.transpose(x), "float16"),
    "depth_to_space": lambda x: rs.space_to_depth(rs.depth_to_space(x, 2), 2, "CRD"),
    "rearrange": lambda x: rs.rearrange(x, "n c h w -> (n w) (h c)"),
    "empty": lambda x: rs.slice(x, (0, 0, 0, 0), (2, 0, 6, 10)),
}


def assert_results(library, results, expected):
    assert all(isinstance(y, library.array_type) for y in listed(results))
    assert_same([library.get(y) for y in listed(results)], listed(expected))


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=list(OPERATIONS))
def test_eager_fused_and_planned(library, operation):
    x, plan = library.put(X), rs.plan(operation, library.put(X * 0))
    assert "1 pass on cuda:0" in plan.explain()
    for call in operation, rs.fuse(operation), plan:
        assert_results(library, call(x), operation(X))


def test_numpys_functions_fuse_into_one_pass(library):
    def chain(a, b):
        return np.split(np.transpose(np.concatenate([np.pad(a, 1), np.flip(b, 0)], 1), (1, 0))[::2], 2, 1)

    a, b, results = numbered(4, 5), numbered(6, 3), []
    on_gpu = library.put(a), library.put(b)
    assert count_passes(lambda: results.extend(rs.fuse(chain)(*on_gpu))) == 1
    assert_results(library, results, chain(a, b))


def test_a_thousand_inputs(library):
    parts = [numbered(3, 2) + i for i in range(1000)]
    assert_results(library, rs.concatenate([library.put(x) for x in parts], 1), np.concatenate(parts, 1))


def test_blocked_layouts(library):
    x = numbered(2, 17, 3, 5, dtype=np.float32)
    blocked = rs.pad(rs.reorder(library.put(x), "nChw8c"), [(0, 0), (1, 2), (1, 1), (0, 0)])
    expected = np.pad(x, [(0, 0), (1, 2), (1, 1), (0, 0)])
    assert (blocked.layout, blocked.shape) == ("nChw8c", expected.shape)
    assert_results(library, blocked.data, rs.reorder(expected, "nChw8c").data)
    assert_results(library, rs.reorder(rs.Tensor(blocked.data, "nChw8c", blocked.shape), "nchw"), expected)
    with pytest.raises(TypeError, match="on cuda:0, which NumPy cannot read"):
        np.asarray(blocked)


def test_out_and_fill(library):
    x = numbered(70, 70)
    source, out = library.put(x), library.put(x * 0)
    if not library.is_mutable:
        with pytest.raises(ValueError, match="out is read-only"):
            rs.copy(source, out=out)
        return
    flip = rs.fuse(lambda x: rs.flip(x, 0))
    for call, expected in [
        (lambda: rs.transpose(source, out=out), x.T),
        (lambda: rs.transpose(out, out=out), x),
        (lambda: flip(out, out=out), x[::-1]),
        (lambda: rs.plan(lambda x: rs.roll(x, 1, 1), source)(source, out=out), np.roll(x, 1, 1)),
        (lambda: rs.fill(out, 3), np.full_like(x, 3)),
        (lambda: rs.fill(out, list(range(1, 71)), axis=0), np.repeat(numbered(70, 1), 70, 1)),
        (lambda: rs.fill(out, library.put(x[2])), np.tile(x[2], (70, 1))),
    ]:
        assert call() is out
        assert_results(library, out, expected)


def test_a_plan_freezes_the_arrays_that_it_captures(library):
    header = library.put(numbered(2, 4))
    plan = rs.plan(lambda x: rs.concatenate([header, x]), library.put(numbered(3, 4)))
    if library.is_mutable:
        rs.fill(header, 0)
    assert_results(
        library, plan(library.put(-numbered(3, 4))), np.concatenate([numbered(2, 4), -numbered(3, 4)])
    )


def test_a_fused_function_may_return_results_on_several_devices(library):
    a, b, c = rs.fuse(lambda x, y: (rs.flip(x, 0), rs.flip(y, 1), rs.transpose(x)))(library.put(X), X)
    assert_results(library, [a, c], [X[::-1], X.T])
    assert_same(b, X[:, ::-1])


def test_the_cpu_and_a_gpu_do_not_mix(library):
    x, out = library.put(X), X * 0
    with pytest.raises(ValueError, match="concatenate: input 1 is on cpu, but input 0 is on cuda:0"):
        rs.concatenate([x, X])
    with pytest.raises(ValueError, match="flip: out is on cpu, but the input is on cuda:0"):
        rs.flip(x, out=out)
    with pytest.raises(ValueError, match="plan: input 0 is on cpu, but the plan was made for cuda:0"):
        rs.plan(rs.copy, x)(X)
    with pytest.raises(ValueError, match="plan: input 0 is on cuda:0, but the plan was made for cpu"):
        rs.plan(rs.copy, X)(x)
    with pytest.raises(ValueError, match="plan: result 1 is on cpu, but result 0 is on cuda:0"):
        rs.plan(lambda a, b: (a, b), x, X)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(rs.plan(rs.copy, x))
    assert not out.any()
