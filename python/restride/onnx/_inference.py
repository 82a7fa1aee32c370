"""What ONNX itself can tell of a node's outputs."""

from __future__ import annotations

from collections.abc import Mapping

import onnx

from restride.onnx._node import Node
from restride.onnx._operands import Tensor, is_constant
from restride.onnx._shapes import TensorType

INFERENCE_ERRORS = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError)

# Inference reads the values of shapes, axes and scales. It would only copy weights.
_MAX_READ_ELEMENTS = 256
# By this version, the common operators had all been given their inference.
_FIRST_INFERRED_OPSET = 6


def infer(node: Node, tensors: Mapping[str, Tensor]) -> Mapping[str, onnx.TypeProto]:
    """The type of each output, by name: none, if the operator is someone else's."""
    if not onnx.defs.has(node.proto.op_type, node.opset, node.domain):
        return {}
    schema = onnx.defs.get_schema(node.proto.op_type, node.opset, node.domain)
    if schema.has_type_and_shape_inference_function or node.domain or node.opset >= _FIRST_INFERRED_OPSET:
        return _infer_by(schema, node.proto, node, tensors)

    # The successor gives the same shapes, if it takes the node at all.
    schema = onnx.defs.get_schema(node.proto.op_type, _FIRST_INFERRED_OPSET)
    proto = onnx.helper.make_node(node.proto.op_type, node.proto.input, node.proto.output)
    proto.attribute.extend(each for each in node.proto.attribute if each.name in schema.attributes)
    try:
        return _infer_by(schema, proto, node, tensors)
    except INFERENCE_ERRORS:
        return {}


def _infer_by(
    schema: onnx.defs.OpSchema, proto: onnx.NodeProto, node: Node, tensors: Mapping[str, Tensor]
) -> Mapping[str, onnx.TypeProto]:
    inputs = {name: tensors[name] for name in node.inputs}
    types: Mapping[str, onnx.TypeProto] = onnx.shape_inference.infer_node_outputs(
        schema,
        proto,
        {name: TensorType(tensor.dtype, tensor.shape).to_proto() for name, tensor in inputs.items()},
        {
            name: onnx.numpy_helper.from_array(tensor)
            for name, tensor in inputs.items()
            if is_constant(tensor) and tensor.size <= _MAX_READ_ELEMENTS
        },
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in node.opsets.items()],
    )
    return types
