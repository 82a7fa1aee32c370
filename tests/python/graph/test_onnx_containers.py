"""Sequences and optionals."""

import numpy as np
import pytest
from onnx_models import counting, make_model, node, onnx, run

from restride.onnx import ModelError, load

X = counting(3, 4)
CONSTANTS = {"zero": 0, "one": 1, "last": -1, "far": 3, "row": -X[0]}
UNBIND = node("SplitToSequence", ["x"], ["rows"], keepdims=0)


def model_of(*nodes, outputs=("y",)):
    return make_model(nodes, {"x": X.shape}, outputs, CONSTANTS)


def test_kernels_work_on_the_tensors_of_a_sequence_where_they_lie():
    proto = model_of(
        UNBIND,
        node("SequenceAt", ["rows", "last"], ["a"]),
        node("SequenceAt", ["rows", "zero"], ["b"]),
        node("Neg", ["a"], ["c"]),
        node("Neg", ["b"], ["d"]),
        node("SequenceConstruct", ["c", "d"], ["results"]),
        node("ConcatFromSequence", ["results"], ["y"], axis=0, new_axis=1),
    )
    model, results = run(proto, {"x": X})
    np.testing.assert_array_equal(results["y"], -X[[2, 0]])
    assert (model.unplanned_bytes, model.graph.plan().copied_bytes) == (X.nbytes + 2 * X[0].nbytes, 0)


def test_inserting_erasing_and_counting():
    proto = model_of(
        UNBIND,
        node("SequenceErase", ["rows"], ["two"]),
        node("SequenceErase", ["two", "zero"], ["middle"]),
        node("SequenceInsert", ["middle", "row", "last"], ["y"]),
        node("SequenceLength", ["y"], ["length"]),
        node("ConcatFromSequence", ["y"], ["joined"], axis=-1),
        node("SequenceEmpty", [], ["none"]),
        outputs=["y", "length", "joined", "none"],
    )
    expected = {"y[0]": -X[0], "y[1]": X[1], "length": 2, "joined": np.hstack([-X[0], X[1]])}
    np.testing.assert_equal(run(proto, {"x": X})[1], expected)


def test_an_optional_is_settled_by_the_import():
    nodes = [node("Optional", ["x"], ["maybe"]), node("OptionalGetElement", ["maybe"], ["y"])]
    np.testing.assert_array_equal(run(model_of(*nodes), {"x": X})[1]["y"], X)


def test_the_user_gives_the_shapes_of_an_input_sequence():
    proto = make_model([node("ConcatFromSequence", ["x"], ["y"], axis=0)])
    proto.graph.input.append(
        onnx.helper.make_tensor_sequence_value_info("x", onnx.TensorProto.FLOAT, ("n", 4))
    )
    with pytest.raises(ModelError, match=r"'x' is a sequence; pass --shape 'x\[0\]="):
        load(proto)
    with pytest.raises(ModelError, match=r"\(2, 5\) is given for 'x\[0\]'"):
        load(proto, {"x[0]": (2, 5)})
    inputs = {"x[0]": X[:1], "x[1]": X[1:]}
    _, results = run(proto, inputs, shapes={name: array.shape for name, array in inputs.items()})
    np.testing.assert_array_equal(results["y"], X)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("SequenceAt", ["rows", "far"], ["y"])], "position 3 is out of bounds for a sequence of 3"),
        ([node("SequenceAt", ["x", "one"], ["y"])], "no sequence"),
        ([node("Transpose", ["rows"], ["y"])], "no tensor as input 0"),
        ([node("Mystery", ["rows"], ["y"], domain="custom")], "is a kernel, so it cannot read 'rows'"),
        (
            [node("ArgMax", ["x"], ["i"]), node("SequenceAt", ["rows", "i"], ["y"])],
            "'position' is computed at run time, so it cannot read 'rows'",
        ),
        ([node("Optional", [], ["no"]), node("OptionalGetElement", ["no"], ["y"])], "the optional is empty"),
    ],
)
def test_errors(nodes, message):
    with pytest.raises(ModelError, match=f"^node 'y' .*{message}"):
        load(model_of(UNBIND, *nodes))
