"""Small models for the tests of the ONNX import."""

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")

from restride.onnx import load  # noqa: E402

node = onnx.helper.make_node


def declared(name, shape, element=onnx.TensorProto.FLOAT):
    return onnx.helper.make_tensor_value_info(name, element, shape)


def make_graph(nodes, inputs=None, outputs=("y",), constants=None, value_info=()):
    """`inputs` has a shape for each name. An output is a name or a declaration."""
    return onnx.helper.make_graph(
        nodes,
        "test",
        [declared(name, shape) for name, shape in (inputs or {}).items()],
        [onnx.ValueInfoProto(name=output) if isinstance(output, str) else output for output in outputs],
        [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in (constants or {}).items()],
        value_info=value_info,
    )


def make_model(*args, opset=21, **kwargs):
    opsets = [onnx.helper.make_opsetid("", opset), onnx.helper.make_opsetid("custom", 1)]
    return onnx.helper.make_model(make_graph(*args, **kwargs), opset_imports=opsets, ir_version=10)


def single(op, x, operands=(), outputs=("y",), opset=21, **attributes):
    """A model of one node. None stands for an omitted operand."""
    names = ["" if operand is None else f"operand{i}" for i, operand in enumerate(operands)]
    constants = {name: operand for name, operand in zip(names, operands, strict=True) if name}
    nodes = [node(op, ["x", *names], outputs, "the_node", **attributes)]
    return make_model(nodes, {"x": x.shape}, outputs, constants, opset=opset)


def reference_kernel(kernel_node, model):
    from onnx.reference import ReferenceEvaluator

    inputs = [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(kernel_node.inputs)]
    outputs = [onnx.ValueInfoProto(name=name) for name in kernel_node.outputs]
    graph = onnx.helper.make_graph([kernel_node.proto], "kernel", inputs, outputs)
    evaluator = ReferenceEvaluator(graph, opsets=dict(kernel_node.opsets))

    def kernel(*arrays):
        results = evaluator.run(None, dict(zip(kernel_node.inputs, arrays, strict=False)))
        for out, result in zip(arrays[len(kernel_node.inputs) :], results, strict=True):
            out[...] = result

    return kernel


def run(source, inputs, **options):
    """The imported model, and its outputs."""
    model = load(source, make_kernel=reference_kernel, **options)
    schedule = model.graph.plan()
    model.graph.validate(schedule)
    return model, schedule.run(inputs)


def counting(*shape):
    return np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)
