"""One pass over a model, in which each node is folded, or becomes moves, or becomes a kernel."""

from __future__ import annotations

import dataclasses
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import onnx
from numpy.typing import NDArray

from restride._graph import Graph, Value
from restride._ports import Output, Port, Strides
from restride.onnx._containers import named_tensors
from restride.onnx._file import Source, initial_values, read_model
from restride.onnx._folding import fold
from restride.onnx._inference import INFERENCE_ERRORS, infer
from restride.onnx._moves import MOVES, RESHAPES
from restride.onnx._node import ModelError, Node, initializers, listed, normal_domain, ordered_nodes
from restride.onnx._operands import NotAMove, Operands, Tensor, is_constant, is_container
from restride.onnx._shapes import GivenShapes, Shapes, TensorType, UnresolvedError

#: Gives the function for a kernel node, which gets arrays for the node's `inputs` and then its `outputs`.
#: The model is as far as the import has come, and knows those tensors.
KernelMaker = Callable[[Node, "Model"], Callable[..., object]]

_BAD_INPUT_ERRORS = (ValueError, TypeError, IndexError, OverflowError, *INFERENCE_ERRORS)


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
    #: The model's file, and those of its external data.
    files: set[Path] = field(default_factory=set)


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
    proto, files = read_model(source)
    return _Importer(proto, Model(strides, files=files), shapes or {}, make_kernel).run()


class _Importer:
    def __init__(
        self, proto: onnx.ModelProto, model: Model, shapes: GivenShapes, make_kernel: KernelMaker | None
    ) -> None:
        self._graph = proto.graph
        # Of a domain that is listed twice, the higher version counts.
        opsets = sorted((normal_domain(opset.domain), opset.version) for opset in proto.opset_import)
        self._opsets = dict(opsets) or {"": 1}
        self._shapes = Shapes(proto.graph, shapes)
        self._port = Port(strides=model.strides)
        self._make_kernel = make_kernel
        self._model = model
        self._tensors: MutableMapping[str, Tensor] = {}
        self._constant_values: dict[int, tuple[Tensor, Value]] = {}  # by the identity of the array
        self._read: set[str] = set()

    def run(self) -> Model:
        initialized = dict(initializers(self._graph))
        for value in self._graph.input:
            if value.name not in initialized:
                elements = self._shapes.elements_of(value.name)
                item = tuple(map(self._add_input, elements)) if elements else self._add_input(value.name)
                self._define(value.name, item)
        self._add_graph(self._graph)
        for output in dict.fromkeys(value.name for value in self._graph.output):
            for name, tensor in named_tensors(output, self._tensors[output]):
                self._add_output(name, tensor)
        return self._model

    def _add_input(self, name: str) -> Value:
        declared = self._shapes.of_input(name)
        self._model.inputs.append(name)
        with _blaming(f"the input {name!r}"):
            return self._model.graph.input(name, declared.shape, declared.dtype)

    def _add_output(self, name: str, tensor: Tensor) -> None:
        self._shapes.check_output(name, tensor.dtype, tensor.shape)
        self._model.outputs.append(name)
        with _blaming(f"the output {name!r}"):
            self._model.graph.output(name, self._value(name, tensor))
        self._list(name, tensor)

    def _add_graph(self, graph: onnx.GraphProto) -> None:
        self._tensors.update(initial_values(graph))
        nodes = ordered_nodes(graph, self._opsets, self._tensors)
        self._read.update(value.name for value in graph.output)
        self._read.update(name for node in nodes for name in node.inputs)
        for node in nodes:
            try:
                self._add_node(node)
            except _BAD_INPUT_ERRORS as error:
                raise ModelError(f"{node}: {error}{self._describe_inputs(node, error)}") from None
        for value in graph.output:
            if value.name not in self._tensors:
                raise ModelError(f"nothing defines the output {value.name!r}")

    def _describe_inputs(self, node: Node, error: Exception) -> str:
        if isinstance(error, ModelError):
            return ""
        tensors = [pair for name in node.inputs for pair in named_tensors(name, self._tensors[name])]
        return f"; its inputs are {listed([f'{name!r} {each.dtype} {each.shape}' for name, each in tensors])}"

    def _add_node(self, node: Node) -> None:
        why = None
        if node.op in MOVES:
            try:
                return self._add_move(node)
            except NotAMove as reason:
                why = str(reason)
        if node.op == "If" and is_constant(condition := Operands(node, self._tensors).data):
            return self._add_branch(node, "then_branch" if condition.item() else "else_branch")
        for name in node.inputs:
            if is_container(self._tensors[name]):
                raise ModelError(f"{why or 'it is a kernel'}, so it cannot read {name!r}, which is no tensor")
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
        if node.op == "Concat" and not all(map(is_constant, operands.inputs)):
            operands.inputs = [
                self._value(name, operands.tensor(i)) for i, name in enumerate(node.proto.input)
            ]
        results = MOVES[node.op](operands)
        results = results if isinstance(results, list) else [results]
        if len(results) != len(node.proto.output):
            raise ModelError(f"it has {len(node.proto.output)} outputs, not {len(results)}")
        named = [(name, result) for name, result in zip(node.proto.output, results, strict=True) if name]
        moved = [
            pair for name, result in named for pair in named_tensors(name, result) if not is_constant(pair[1])
        ]
        if not moved:
            return self._add_constants(node.outputs, [result for _, result in named])

        self._keep(node)
        for name, value in moved:
            self._model.graph.label(value, name, _tags(node))
            self._model.unplanned_bytes += 0 if node.op in RESHAPES else value.nbytes
        for name, result in named:
            self._define(name, result)

    def _add_branch(self, node: Node, which: str) -> None:
        """Puts the branch that a constant condition picks in the place of its node."""
        if not isinstance(branch := node.attribute(which), onnx.GraphProto):
            raise ModelError(f"it has no {which!r}")
        outer, self._tensors = self._tensors, ChainMap({}, self._tensors)
        try:
            with self._shapes.inside(branch):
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
        inputs = [(self._value(name, self._tensors[name]), self._port) for name in node.inputs]
        outputs = [Output(known.shape, known.dtype, self._port, name=name) for name, known in types.items()]
        model.tensors.update(types)
        self._keep(node)
        function = self._make_kernel(node, model) if self._make_kernel else None
        results = model.graph.kernel(node.name, function, inputs, outputs, tags=_tags(node))
        self._tensors.update(zip(types, results, strict=True))
        model.kernels.append(node)

    def _keep(self, node: Node) -> None:
        self._model.nodes.append(node)
        for name in node.inputs:
            self._list(name, self._tensors[name])

    def _list(self, item_name: str, item: Tensor) -> None:
        for name, tensor in named_tensors(item_name, item):
            self._model.tensors[name] = TensorType(tensor.dtype, tensor.shape)
            if is_constant(tensor):
                self._model.constants[name] = tensor

    def _define(self, name: str, item: Tensor) -> None:
        self._tensors[name] = item
        self._list(name, item)

    def _value(self, name: str, tensor: Tensor) -> Value:
        """A constant joins the graph only once a run needs it."""
        if not is_constant(tensor):
            return tensor
        if id(tensor) not in self._constant_values:
            self._constant_values[id(tensor)] = tensor, self._model.graph.constant(name, tensor, copy=False)
        return self._constant_values[id(tensor)][1]


@contextmanager
def _blaming(subject: str) -> Iterator[None]:
    try:
        yield
    except _BAD_INPUT_ERRORS as error:
        raise ModelError(f"{subject}: {error}") from None


def _tags(node: Node) -> dict[str, str]:
    return {"node": node.name, "op": node.op}
