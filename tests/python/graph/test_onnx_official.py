"""ONNX's own test cases for the operators that become moves."""

import warnings

import numpy as np
import pytest
from onnx_models import onnx, run

from restride.onnx import load
from restride.onnx._containers import HANDOVERS
from restride.onnx._moves import MOVES

# How many inputs are data, where that is not one.
DATA_INPUTS = {"Concat": 1000, "SequenceInsert": 2}


def load_cases():
    from onnx.backend.test.loader import load_model_tests

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the cases of other operators overflow on purpose
        cases = load_model_tests(kind="node")
    if any(case.model is None for case in cases):
        pytest.skip("before version 1.23, onnx keeps its cases in files", allow_module_level=True)
    # An expanded case tests another operator, by way of the nodes that define it.
    return [
        case for case in cases if case.model.graph.node[0].op_type in MOVES and "_expanded" not in case.name
    ]


def interpolates(node):
    return node.op_type == "Resize" and any(
        each.name == "mode" and each.s != b"nearest" for each in node.attribute
    )


def flattened(values, items):
    """A sequence's tensors are inputs and outputs of their own. An empty optional is none."""
    named = {}
    for value, item in zip(values, items, strict=True):
        if isinstance(item, list):
            named |= {f"{value.name}[{position}]": tensor for position, tensor in enumerate(item)}
        elif item is not None:
            named[value.name] = item
    return {name: np.array(array, order="C") for name, array in named.items()}


CASES = load_cases()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    """The cases pass pads, starts and shapes as inputs, which become initializers here."""
    ((arrays, expected),) = case.data_sets
    proto = onnx.ModelProto.FromString(case.model.SerializeToString())
    graph, node = proto.graph, proto.graph.node[0]
    inputs, expected = flattened(graph.input, arrays), flattened(graph.output, expected)
    for name in node.input[DATA_INPUTS.get(node.op_type, 1) :]:
        if name:
            graph.initializer.append(onnx.numpy_helper.from_array(inputs.pop(name), name))
    if len(arrays) == 1 and arrays[0] is None:
        # A plan takes its optional inputs to be there, so an empty one has to come from the model.
        graph.node.insert(0, onnx.helper.make_node("Optional", [], [graph.input.pop().name]))
    shapes = {name: array.shape for name, array in inputs.items()}

    if interpolates(node):
        model = load(proto, shapes)
        assert list(model.unimported) == model.kernels != []
        assert model.tensors[model.outputs[0]].shape == expected[model.outputs[0]].shape
        return
    model, results = run(proto, inputs, shapes=shapes)
    assert model.kernels == []
    assert results.keys() == expected.keys()
    for name, result in results.items():
        np.testing.assert_array_equal(result, expected[name], strict=True)


def test_every_operator_has_cases():
    # Those that have none are in test_onnx_containers.py.
    untested = MOVES.keys() - {case.model.graph.node[0].op_type for case in CASES}
    assert untested <= {*HANDOVERS, "ConcatFromSequence"} - {"Identity"}
