"""The baseline: aliases decided first come, first served, as OpenVINO's VPU compiler does.

A part, which is an output of a split or a crop or an input of a concat, is copied if it is no intermediate,
has a parent already, or would get strides that a kernel refuses. A reshape is copied if neither side can take
a parent. Every other move is a pass of its own, and buffers are placed best-fit in the order of execution. In
the baseline's favour, the caller's buffers may be parents.
"""

import math
from collections import defaultdict
from typing import NamedTuple

from restride.onnx import Model, Node
from restride.onnx._moves import RESHAPES

ALIGNMENT = 64


class Result(NamedTuple):
    copied_bytes: int
    arena_bytes: int


class Aliases:
    """A forest of tensors. Strides count elements."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.external = {*model.inputs, *model.outputs, *model.constants}
        self.parents: dict[str, str] = {}
        self.parts: dict[str, list[str]] = defaultdict(list)
        self.reshaped: set[str] = set()
        self.needs = {name: model.strides for node in model.kernels for name in (*node.inputs, *node.outputs)}
        for node in model.nodes:
            if node.op in RESHAPES:
                self.needs |= dict.fromkeys((node.inputs[0], *node.outputs), "compact")

    def ancestors(self, name: str) -> list[str]:
        """From the tensor itself to its root."""
        line = [name]
        while line[-1] in self.parents:
            line.append(self.parents[line[-1]])
        return line

    def can_take_parent(self, name: str, parent: str) -> bool:
        return name not in self.external and name not in self.parents and name not in self.ancestors(parent)

    def alias_part(self, part: str, whole: str) -> bool:
        if not self.can_take_parent(part, whole):
            return False
        owner = next(
            name for name in self.ancestors(whole) if name in self.reshaped or name not in self.parents
        )
        if not self.accepts(part, dense_strides(self.model.tensors[owner].shape)):
            return False
        self.parents[part] = whole
        self.parts[whole].append(part)
        return True

    def alias_reshape(self, source: str, result: str) -> bool:
        for child, parent in ((result, source), (source, result)):
            if self.can_take_parent(child, parent):
                self.parents[child] = parent
                self.reshaped.add(child)
                return True
        return False

    def accepts(self, name: str, strides: list[int]) -> bool:
        """Whether the tensor, and the parts that it has, can do with these strides."""
        shape = self.model.tensors[name].shape
        pairs = zip(shape, strides, dense_strides(shape), strict=True)
        is_dense = [stride == dense for extent, stride, dense in pairs if extent > 1]
        required = {"compact": is_dense, "inner": is_dense[-1:], "any": []}[self.needs.get(name, "any")]
        return all(required) and all(self.accepts(part, strides) for part in self.parts[name])


def dense_strides(shape: tuple[int, ...]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def copied_tensors(node: Node, aliases: Aliases) -> list[str]:
    """Decides one movement node, and returns a tensor for each copy that it leaves."""
    source, constants = node.inputs[0], aliases.model.constants
    steps = constants[node.proto.input[4]] if node.op == "Slice" and any(node.proto.input[4:]) else [1]
    if node.op == "Concat":
        return [part for part in node.inputs if not aliases.alias_part(part, node.outputs[0])]
    if node.op in ("Split", "Slice") and all(step == 1 for step in steps):
        return [part for part in node.outputs if not aliases.alias_part(part, source)]
    if node.op in RESHAPES and aliases.alias_reshape(source, node.outputs[0]):
        return []
    return list(node.outputs)


def best_fit(buffers: list[tuple[int, int, int]]) -> int:
    """The height of an arena for (first step, last step, size), each in the smallest gap that takes it."""
    live: list[tuple[int, int, int]] = []
    height = 0
    for first, last, size in sorted(buffers, key=lambda buffer: buffer[0]):
        live = sorted(entry for entry in live if entry[2] >= first)
        starts = [0, *(end for _, end, _ in live)]
        ends = [*(start for start, _, _ in live), math.inf]
        _, offset = min(
            (end - start, start) for start, end in zip(starts, ends, strict=True) if end - start >= size
        )
        live.append((offset, offset + -(-size // ALIGNMENT) * ALIGNMENT, last))
        height = max(height, offset + size)
    return height


def plan(model: Model) -> Result:
    def size(name: str) -> int:
        return math.prod(model.tensors[name].shape) * model.tensors[name].dtype.itemsize

    aliases, kernels = Aliases(model), set(model.kernels)
    copied = sum(
        size(name) for node in model.nodes if node not in kernels for name in copied_tensors(node, aliases)
    )
    uses = defaultdict(list)
    for step, node in enumerate(model.nodes):
        for name in (*node.inputs, *node.outputs):
            uses[aliases.ancestors(name)[-1]].append(step)
    buffers = [
        (steps[0], steps[-1], size(root)) for root, steps in uses.items() if root not in aliases.external
    ]
    return Result(copied, best_fit(buffers))
