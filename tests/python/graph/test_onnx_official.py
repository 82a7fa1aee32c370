"""ONNX's own test cases for the operators that become moves."""

import warnings

import numpy as np
import pytest
from onnx_models import onnx, run

from restride.onnx import ModelError, load
from restride.onnx._moves import MOVES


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


def is_about_tensors(case):
    return all(value.type.HasField("tensor_type") for value in case.model.graph.input)


def is_plain_repeat(x, y):
    if any(after % before for before, after in zip(x.shape, y.shape, strict=True)):
        return False
    return np.array_equal(np.kron(x, np.ones(np.floor_divide(y.shape, x.shape))), y)


CASES = load_cases()
TENSOR_CASES = list(filter(is_about_tensors, CASES))


@pytest.mark.parametrize("case", TENSOR_CASES, ids=lambda case: case.name)
def test_case(case):
    """The cases pass pads, starts and shapes as inputs, which become initializers here."""
    ((arrays, expected),) = case.data_sets
    proto = onnx.ModelProto.FromString(case.model.SerializeToString())
    operator = proto.graph.node[0].op_type
    inputs = {
        value.name: np.array(array, order="C") for value, array in zip(proto.graph.input, arrays, strict=True)
    }
    for name in [] if operator == "Concat" else list(inputs)[1:]:
        proto.graph.initializer.append(onnx.numpy_helper.from_array(inputs.pop(name), name))

    if operator == "Resize" and not is_plain_repeat(arrays[0], expected[0]):
        model = load(proto)
        assert list(model.unimported) == model.kernels != []
        assert model.tensors[model.outputs[0]].shape == expected[0].shape
        return
    model, results = run(proto, inputs)
    assert model.kernels == []
    for result, wanted in zip(results.values(), expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


def test_every_operator_has_cases():
    assert {case.model.graph.node[0].op_type for case in TENSOR_CASES} == MOVES.keys()


@pytest.mark.parametrize(
    "case", [case for case in CASES if not is_about_tensors(case)], ids=lambda case: case.name
)
def test_sequences_and_optionals_are_refused(case):
    with pytest.raises(ModelError, match="only tensors can be planned"):
        load(case.model)
