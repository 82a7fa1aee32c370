"""The nodes of an ONNX graph, in an order in which they can run."""

from __future__ import annotations

import copy
import graphlib
import heapq
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import onnx

_LISTED = 8


class ModelError(ValueError):
    """A model that cannot be read or imported. The message names the node or the cause."""


@dataclass(frozen=True, eq=False)
class Node:
    """A node, with what the model around it adds."""

    proto: onnx.NodeProto
    #: The model's version of each operator set, by domain.
    opsets: Mapping[str, int]
    #: The tensors that it reads, with those that its subgraphs take from outside, and those that it writes.
    #: Omitted optional ones are not listed.
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @staticmethod
    def of(proto: onnx.NodeProto, opsets: Mapping[str, int]) -> Node:
        if proto.domain != normal_domain(proto.domain):  # onnx's own tools know only the empty name
            proto = copy.copy(proto)
            proto.domain = ""
        inputs = (*filter(None, proto.input), *dict.fromkeys(_captured(proto)))
        return Node(proto, opsets, inputs, tuple(filter(None, proto.output)))

    @property
    def name(self) -> str:
        """Its own, or else that of its first output."""
        return self.proto.name or next(iter(self.outputs), "")

    @property
    def domain(self) -> str:
        return str(self.proto.domain)

    @property
    def op(self) -> str:
        """The operator, with its domain unless that is ONNX's own."""
        return f"{self.domain}.{self.proto.op_type}" if self.domain else self.proto.op_type

    @property
    def opset(self) -> int:
        if self.domain not in self.opsets:
            raise ModelError(f"the model imports no operator set for the domain {self.domain or 'ai.onnx'!r}")
        return self.opsets[self.domain]

    def attribute(self, name: str, default: Any = None) -> Any:
        for attribute in self.proto.attribute:
            if attribute.name == name:
                value = onnx.helper.get_attribute_value(attribute)
                return value.decode() if isinstance(value, bytes) else value
        return default

    def __str__(self) -> str:
        return f"node {self.name!r} ({self.op})"


def listed(items: Sequence[str], separator: str = ", ") -> str:
    """The first few, for a message."""
    shown = separator.join(items[:_LISTED])
    return shown if len(items) <= _LISTED else f"{shown} and {len(items) - _LISTED:,} more"


def normal_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def subgraphs(proto: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in proto.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def all_graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """`graph`, and those inside it at any depth."""
    yield graph
    for node in graph.node:
        for subgraph in subgraphs(node):
            yield from all_graphs(subgraph)


def initializers(graph: onnx.GraphProto) -> Iterator[tuple[str, onnx.TensorProto | onnx.SparseTensorProto]]:
    yield from ((tensor.name, tensor) for tensor in graph.initializer)
    yield from ((sparse.values.name, sparse) for sparse in graph.sparse_initializer)


def _captured(proto: onnx.NodeProto) -> Iterator[str]:
    for graph in subgraphs(proto):
        own = {value.name for value in graph.input} | dict(initializers(graph)).keys()
        own.update(name for node in graph.node for name in node.output)
        read = [name for node in graph.node for name in (*node.input, *_captured(node))]
        read += [value.name for value in graph.output]
        yield from (name for name in read if name and name not in own)


def ordered_nodes(graph: onnx.GraphProto, opsets: Mapping[str, int], given: Container[str]) -> list[Node]:
    """In the order of the file, as far as that can run. `given` has the tensors that exist beforehand."""
    nodes = [Node.of(proto, opsets) for proto in graph.node]
    producers: dict[str, int] = {}
    for position, node in enumerate(nodes):
        for name in node.outputs:
            if name in producers or name in given:
                raise ModelError(f"{node}: it writes {name!r}, which is defined elsewhere too")
            producers[name] = position

    sorter: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for position, node in enumerate(nodes):
        for name in node.inputs:
            if name not in producers and name not in given:
                raise ModelError(f"{node}: it reads {name!r}, which nothing defines")
        sorter.add(position, *(producers[name] for name in node.inputs if name in producers))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = listed([str(nodes[position]) for position in error.args[1]], " -> ")
        raise ModelError(f"the graph has a cycle: {cycle}") from None

    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for position in sorter.get_ready():
            heapq.heappush(ready, position)
        ordered.append(nodes[ready[0]])
        sorter.done(heapq.heappop(ready))
    return ordered
