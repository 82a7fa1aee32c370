"""Building a graph, and reading its schedule."""

import gc

import numpy as np
import pytest

import restride as rs

X = np.arange(1 * 6 * 4 * 4, dtype=np.float32).reshape(1, 6, 4, 4)
ANY = rs.Port(strides="any")


def negated(graph, name, value, reads=None, writes=None, **options):
    output = rs.Output(value.shape, value.dtype, writes or rs.Port(), **options)
    return graph.kernel(name, np.negative, [(value, reads or rs.Port())], output)


def start(**options):
    graph = rs.Graph()
    return graph, graph.input("x", X.shape, X.dtype, **options)


def finish(graph, value, x=X, **options):
    """The schedule, and the result of running it."""
    graph.output("y", value)
    schedule = graph.plan(**options)
    graph.validate(schedule)
    return schedule, schedule.run({"x": x})["y"]


CHAINS = {
    "pad": lambda x: rs.pad(x, {2: (1, 2)}, constant_values=7),
    "reflect": lambda x: np.pad(x, ((0, 0), (0, 0), (2, 2), (1, 1)), "reflect"),
    "index": lambda x: x[0, ::-2, None, 1:],
    "methods": lambda x: x.reshape(2, 3, 16).transpose(1, 0, 2).T.astype(np.float64),
    "split": lambda x: np.concatenate(rs.split(x, 3, 1)[::-1], 2),
    "array": lambda x: rs.concatenate([x, np.ones((1, 2, 4, 4), np.float32)], 1),
    "others": lambda x: rs.space_to_depth(np.roll(rs.take(x, [4, 0, 0], 1), 1, 3), 2),
}


@pytest.mark.parametrize("port", [rs.Port(), ANY], ids=["compact", "any"])
@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_values_take_the_usual_operations(chain, port):
    graph, x = start()
    _, y = finish(graph, negated(graph, "last", chain(negated(graph, "first", x, port, port)), port))
    np.testing.assert_array_equal(y, -chain(-X), strict=True)


def test_the_schedule_is_plain_data():
    graph, x = start()
    joined = graph.label(rs.concatenate([negated(graph, "a", x), x], 1), "joined", {"batch": 3})
    schedule, _ = finish(graph, negated(graph, "last", joined))
    tensors = {tensor.name: tensor for tensor in schedule.tensors}
    assert schedule.tensors[tensors["a"].parent] == tensors["joined"]
    assert (tensors["a"].offset, tensors["a"].span, tensors["a"].strides[1:]) == (
        0,
        (0, X.nbytes),
        X.strides[1:],
    )
    assert schedule.allocations[tensors["a"].allocation][:4] == ("arena", 0, 0, 2 * X.nbytes)
    assert [step.name for step in schedule.steps if step.kernel is not None] == ["a", "last"]
    (copy,) = schedule.copies
    assert (copy.origin, copy.tags, copy.reason, copy.bytes) == (
        "joined",
        {"batch": "3"},
        "external",
        X.nbytes,
    )
    assert schedule.steps[copy.step].kernel is None
    assert (schedule.copied_bytes, schedule.unplanned_bytes) == (X.nbytes, 2 * X.nbytes)
    assert graph.plan(always_copy=True).copied_bytes >= 2 * X.nbytes


def test_a_kernel_gets_what_its_ports_ask_for():
    seen = []

    def kernel(pixels, blocks, rows, scratch):
        seen.extend([pixels.copy(), blocks.copy(), rows.strides[2], rows.ctypes.data % 256])
        seen.extend([scratch.nbytes, scratch.ctypes.data % 128, pixels.flags.writeable])
        rows[...] = scratch[...] = 1

    graph, x = start()
    rows = rs.Port(strides=["compact", ("aligned", 64), "compact"], alignment=256)
    inputs = [(x, rs.Port(layout="nhwc")), (x, rs.Port(layout="nChw4c"))]
    y = graph.kernel(
        "k", kernel, inputs, rs.Output(X.shape, "f4", rows), scratch=rs.Scratch(9, alignment=128)
    )
    assert (finish(graph, y)[1] == 1).all()
    np.testing.assert_equal(seen, [X.transpose(0, 2, 3, 1), rs.reorder(X, "nChw4c").data, 64, 0, 9, 0, False])


def test_values_in_a_layout_are_indexed_as_logical_arrays():
    graph, x = start(layout="nhwc")
    pixels = rs.Port(layout="nhwc")
    value = rs.pad(negated(graph, "k", x, pixels, pixels), {2: 1})[:, :, 1:3]
    np.testing.assert_array_equal(finish(graph, value, rs.reorder(X, "nhwc"))[1], -X[:, :, :2])


def test_in_place_and_fast_memory():
    graph, x = start()
    value = negated(graph, "b", negated(graph, "a", x, prefers_fast=True), in_place=0, prefers_fast=True)
    schedule, y = finish(graph, negated(graph, "c", value), fast_capacity=1024)
    assert (schedule.arena_bytes, schedule.fast_bytes) == (0, X.nbytes)
    np.testing.assert_array_equal(y, -X)


def test_embed():
    graph, x = start()
    parts = [(negated(graph, "k", x, writes=ANY), (0, 0, 1, 1)), (np.ones((1, 6, 1, 1), "f4"), (0, 0, 5, 0))]
    expected = np.pad(-X, ((0, 0), (0, 0), (1, 1), (1, 1)), constant_values=2.5)
    expected[..., 5, 0] = 1
    schedule, y = finish(graph, graph.embed(parts, expected.shape, 2.5))
    np.testing.assert_array_equal(y, expected)
    assert schedule.copied_bytes == expected.nbytes - X.nbytes


def test_constants_are_copied_and_outlive_the_graph():
    graph, x = start()
    named, unnamed = X.copy(), X.copy()
    graph.output(
        "y", rs.concatenate([x, graph.constant("c", named), unnamed, graph.constant("d", X + 0, copy=False)])
    )
    schedule = graph.plan()
    named[...] = unnamed[...] = 0
    del graph, x, named, unnamed
    gc.collect()
    np.testing.assert_array_equal(schedule.run({"x": X})["y"], np.concatenate([X] * 4))


def test_a_type_that_only_numpy_knows():
    days = np.arange("2020-01-01", "2020-01-05", dtype="M8[D]")
    graph = rs.Graph()
    x = graph.input("x", days.shape, days.dtype)
    later = graph.kernel("next", lambda day, out: np.add(day, 1, out), [x[::-1]], rs.Output((4,), days.dtype))
    schedule, y = finish(graph, later, days)
    np.testing.assert_array_equal(y, days[::-1] + 1, strict=True)
    with pytest.raises(TypeError, match=r"input 'x' has type datetime64\[s\]"):
        schedule.run({"x": days.astype("M8[s]")})


def test_a_declared_value_is_defined_later():
    graph, x = start()
    early = graph.declare("early", X.shape, X.dtype)
    y = negated(graph, "second", early)
    graph.define(early, negated(graph, "first", x))
    np.testing.assert_array_equal(finish(graph, y)[1], X)


def test_a_cycle_is_named():
    graph = rs.Graph()
    early = graph.declare("early", (2,), "f4")
    graph.define(early, negated(graph, "loop", early))
    with pytest.raises(ValueError, match=r"cycle.*loop"):
        graph.plan()


def test_the_validator_refuses_the_schedule_of_another_graph():
    (graph, x), (other, z) = start(), start()
    graph.output("y", x[:, :3])
    with pytest.raises(ValueError, match="validate"):
        graph.validate(finish(other, z[:, 3:])[0])


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda g, x: g.input("x", (1,), "f4"), ValueError, "input named 'x' already"),
        (lambda g, x: g.input("z", (1,), "nothing"), TypeError, "input: dtype must be an element type"),
        (lambda g, x: g.input("z", (-1,), "f4"), ValueError, "input: .*-1"),
        (lambda g, x: g.input(3, (1,), "f4"), TypeError, "input: name must be a string"),
        (lambda g, x: x + 1, TypeError, "Graph: cannot record .* has no elements"),
        (lambda g, x: rs.copy(x, out=X.copy()), TypeError, "Graph: cannot record"),
        (lambda g, x: rs.concatenate([x, start()[1]]), TypeError, "within that graph"),
        (lambda g, x: g.output("z", start()[1]), ValueError, "another graph"),
        (lambda g, x: rs.concatenate([x, x[0]]), ValueError, "concatenate"),
        (lambda g, x: g.kernel("k", 3, [x], []), TypeError, "kernel 'k': function must be callable"),
        (lambda g, x: g.kernel("k", print, x, []), TypeError, "kernel 'k': inputs must be a list"),
        (lambda g, x: g.kernel("k", print, [x], [(2, 3)]), TypeError, "kernel 'k': outputs must be"),
        (lambda g, x: g.kernel("k", print, [(x, "any")], []), TypeError, "kernel 'k': a port must be a Port"),
        (
            lambda g, x: negated(g, "k", x, rs.Port(strides="loose")),
            ValueError,
            "kernel 'k': strides must be",
        ),
        (lambda g, x: negated(g, "k", x, rs.Port(strides=[64])), ValueError, "kernel 'k': strides must be"),
        (lambda g, x: negated(g, "k", x, rs.Port(alignment=3)), ValueError, "k.*3"),
        (lambda g, x: negated(g, "k", x, writes=rs.Port(strides=[("fixed", 4)])), ValueError, "'k'"),
        (lambda g, x: negated(g, "k", x, in_place=1), IndexError, "'k'"),
        (lambda g, x: g.embed([x], X.shape), TypeError, r"embed: parts must be .*\(value, offsets\)"),
        (lambda g, x: g.embed([(x, (0, 1, 0, 0))], X.shape), ValueError, "embed"),
        (lambda g, x: g.plan(capacity=1), TypeError, "no option 'capacity'"),
        (lambda g, x: g.plan(fast_capacity=1e6), TypeError, "plan: fast_capacity must be an integer"),
        (
            lambda g, x: g.plan(always_copy=np.True_, time_limit=None),
            TypeError,
            "time_limit must be a number",
        ),
        (lambda g, x: g.validate(None), TypeError, "schedule must be a Schedule"),
    ],
)
def test_an_error_leaves_the_graph_as_it_was(build, error, message):
    graph, x = start()
    with pytest.raises(error, match=message):
        build(graph, x)
    np.testing.assert_array_equal(finish(graph, negated(graph, "fine", x))[1], -X)
