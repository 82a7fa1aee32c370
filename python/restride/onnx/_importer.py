"""One pass over a model, in which each node is folded, or becomes moves, or becomes a kernel."""

from __future__ import annotations

import dataclasses
from collections import ChainMap
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import onnx
from numpy.typing import NDArray

from restride._graph import Graph, Value
from restride._ports import Output, Port, Strides
from restride.onnx._file import Source, initial_values, read_model
from restride.onnx._folding import fold
from restride.onnx._moves import MOVES, RESHAPES
from restride.onnx._node import ModelError, Node, normal_domain, ordered_nodes
from restride.onnx._operands import NotAMove, Operands, Tensor, is_constant
from restride.onnx._shapes import GivenShapes, Shapes, TensorType, UnresolvedError, infer

#: Gives the function for a kernel node, which gets arrays for the node's `inputs` and then its `outputs`.
#: The model is as far as the import has come, and knows those tensors.
KernelMaker = Callable[[Node, "Model"], Callable[..., object]]

_NODE_ERRORS = (
    *(ValueError, TypeError, IndexError, OverflowError),
    *(onnx.shape_inference.InferenceError, onnx.checker.ValidationError),
)


@dataclass(eq=False)
class Model:
    """An imported model. Its graph's inputs, outputs and tensors have the model's names."""

    #: What each kernel accepts.
    strides: Strides
    graph: Graph = field(default_factory=Graph)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    #: Every tensor that `nodes` read or write, and the elements of those that are constant.
    tensors: dict[str, TensorType] = field(default_factory=dict)
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    #: The nodes that are left after folding, in order. The kernels among them are numbered as in `kernels`.
    nodes: list[Node] = field(default_factory=list)
    kernels: list[Node] = field(default_factory=list)
    folded_count: int = 0
    #: The movement nodes that stay kernels, and why.
    unimported: dict[Node, str] = field(default_factory=dict)
    #: What one run would write if each movement node other than a reshape copied.
    unplanned_bytes: int = 0


def load(
    source: Source,
    shapes: GivenShapes | None = None,
    strides: Strides = "compact",
    make_kernel: KernelMaker | None = None,
) -> Model:
    """Imports a model from a path or a `ModelProto`. Raises `ModelError` if it cannot be planned.

    `shapes` has an extent for each symbol, or a shape for a tensor. `strides` says what the kernels accept.
    Without `make_kernel`, the graph can be planned but not run.
    """
    if strides not in get_args(Strides):
        raise ValueError(f"load: strides must be one of {get_args(Strides)}, not {strides!r}")
    return _Importer(read_model(source), shapes or {}, strides, make_kernel).run()


class _Importer:
    def __init__(
        self, proto: onnx.ModelProto, shapes: GivenShapes, strides: Strides, make_kernel: KernelMaker | None
    ) -> None:
        self._graph = proto.graph
        self._opsets = {normal_domain(opset.domain): opset.version for opset in proto.opset_import} or {"": 1}
        self._shapes = Shapes(proto.graph, shapes)
        self._port = Port(strides=strides)
        self._make_kernel = make_kernel
        self._model = Model(strides)
        self._tensors: MutableMapping[str, Tensor] = {}
        self._constant_values: dict[int, Value] = {}  # by the identity of the array, which the graph keeps
        self._read: set[str] = set()

    def run(self) -> Model:
        model = self._model
        initialized = {tensor.name for tensor in self._graph.initializer}
        model.inputs = [value.name for value in self._graph.input if value.name not in initialized]
        for name in model.inputs:
            declared = self._shapes.of_input(name)
            self._define(name, model.graph.input(name, declared.shape, declared.dtype))
        self._add_graph(self._graph)
        model.outputs = list(dict.fromkeys(value.name for value in self._graph.output))
        for name in model.outputs:
            self._shapes.check_output(name, self._tensors[name].shape)
            model.graph.output(name, self._value(name))
            self._list(name)
        return model

    def _add_graph(self, graph: onnx.GraphProto) -> None:
        self._tensors.update(initial_values(graph))
        nodes = ordered_nodes(graph, self._opsets, self._tensors)
        self._read.update(value.name for value in graph.output)
        self._read.update(name for node in nodes for name in node.inputs)
        for node in nodes:
            try:
                self._add_node(node)
            except _NODE_ERRORS as error:
                raise ModelError(f"{node}: {error}{self._describe_inputs(node, error)}") from None
        for value in graph.output:
            if value.name not in self._tensors:
                raise ModelError(f"nothing defines the output {value.name!r}")

    def _describe_inputs(self, node: Node, error: Exception) -> str:
        if isinstance(error, ModelError):
            return ""
        inputs = (f"{name!r} {self._tensors[name].dtype} {self._tensors[name].shape}" for name in node.inputs)
        return f"; its inputs are {', '.join(inputs)}"

    def _add_node(self, node: Node) -> None:
        if node.op in MOVES:
            try:
                return self._add_move(node)
            except NotAMove as reason:
                why: str | None = str(reason)
        else:
            why = None
        if node.op == "If" and is_constant(condition := self._tensors[node.inputs[0]]):
            return self._add_branch(node, "then_branch" if condition.item() else "else_branch")
        if (results := fold(node, self._tensors)) is not None:
            return self._add_constants(node.outputs, results)
        self._add_kernel(node)
        if why:
            self._model.unimported[self._model.kernels[-1]] = why

    def _add_constants(self, names: Sequence[str], arrays: Sequence[Tensor]) -> None:
        self._tensors.update(zip(names, arrays, strict=True))
        self._model.folded_count += 1

    def _add_move(self, node: Node) -> None:
        operands = Operands(node, self._tensors)
        moved = node.inputs if node.op == "Concat" else node.inputs[:1]
        is_folded = all(is_constant(self._tensors[name]) for name in moved)
        if node.op == "Concat" and not is_folded:
            operands.inputs = [self._value(name) for name in moved]
        results = MOVES[node.op](operands)
        results = results if isinstance(results, list) else [results]
        if len(results) != len(node.proto.output):
            raise ModelError(f"it has {len(node.proto.output)} outputs, not {len(results)}")
        if is_folded:
            return self._add_constants(node.proto.output, results)

        self._keep(node)
        for name, result in zip(node.proto.output, results, strict=True):
            if name:
                self._define(name, self._model.graph.label(result, name, _tags(node)))
                self._model.unplanned_bytes += 0 if node.op in RESHAPES else result.nbytes

    def _add_branch(self, node: Node, which: str) -> None:
        """Puts the branch that a constant condition picks in the place of its node."""
        if not isinstance(branch := node.attribute(which), onnx.GraphProto):
            raise ModelError(f"it has no {which!r}")
        outer, self._tensors = self._tensors, ChainMap({}, self._tensors)
        try:
            self._add_graph(branch)
            for name, result in zip(node.proto.output, branch.output, strict=True):
                identity = onnx.helper.make_node("Identity", [result.name], [name], node.name)
                self._add_move(Node.of(identity, self._opsets))
            outer.update({name: self._tensors[name] for name in node.outputs})
        finally:
            self._tensors = outer

    def _add_kernel(self, node: Node) -> None:
        inferred = infer(node, self._tensors)
        types = {}
        for position, name in enumerate(node.outputs):
            try:
                types[name] = self._shapes.of_result(name, inferred)
            except UnresolvedError:
                # An optional output that nothing reads or describes, as an old Dropout's mask, is left out.
                if position == 0 or name in self._read:
                    raise
        node = dataclasses.replace(node, outputs=tuple(types))

        model = self._model
        inputs = [(self._value(name), self._port) for name in node.inputs]
        outputs = [Output(known.shape, known.dtype, self._port, name=name) for name, known in types.items()]
        model.tensors.update(types)
        self._keep(node)
        function = self._make_kernel(node, model) if self._make_kernel else None
        self._tensors.update(
            zip(
                types, model.graph.kernel(node.name, function, inputs, outputs, tags=_tags(node)), strict=True
            )
        )
        model.kernels.append(node)

    def _keep(self, node: Node) -> None:
        self._model.nodes.append(node)
        for name in node.inputs:
            self._list(name)

    def _list(self, name: str) -> None:
        tensor = self._tensors[name]
        self._model.tensors[name] = TensorType(tensor.dtype, tensor.shape)
        if is_constant(tensor):
            self._model.constants[name] = tensor

    def _define(self, name: str, value: Value) -> None:
        self._tensors[name] = value
        self._list(name)

    def _value(self, name: str) -> Value:
        """A constant joins the graph only once a run needs it."""
        tensor = self._tensors[name]
        if not is_constant(tensor):
            return tensor
        if id(tensor) not in self._constant_values:
            self._constant_values[id(tensor)] = self._model.graph.constant(name, tensor, copy=False)
        return self._constant_values[id(tensor)]


def _tags(node: Node) -> dict[str, str]:
    return {"node": node.name, "op": node.op}
