"""An engine's kernels and the moves between them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from restride import _core
from restride._ports import Output, Port, Scratch
from restride._runner import Kernel, Program
from restride._schedule import Schedule

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: A tensor of a graph. It has the interface of an array, and takes every move, but has no elements.
Value = Any
Tags = Mapping[str, object]


class PlanOptions(TypedDict, total=False):
    """The fields of the C++ `PlanOptions`, which has the defaults."""

    always_copy: bool
    fast_capacity: int
    alignment: int
    pin_ratio: float
    keep_constant_parts: bool
    time_limit: float


class Graph:
    """Kernels, connected by values. Every move of restride and NumPy applies to the values of a graph, and an
    array in the place of a value is a constant."""

    def __init__(self) -> None:
        self._builder = _core.GraphBuilder()
        self._inputs: dict[str, None] = {}
        self._outputs: dict[str, None] = {}
        self._kernels: list[Kernel] = []

    def input(
        self,
        name: str,
        shape: Sequence[int],
        dtype: object,
        *,
        layout: str | None = None,
        strides: Sequence[int] | None = None,
        alignment: int = 1,
    ) -> Value:
        """An array that each run is given, and never writes. By default it is dense and row-major.

        `strides` count bytes, along the axes in memory order.
        """
        _check_new("input", name, self._inputs)
        value = self._builder.input(name, shape, dtype, layout, strides, alignment)
        self._inputs[name] = None
        return value

    def constant(self, name: str, array: Any, *, copy: bool = True) -> Value:
        """Without `copy`, the array must not change while the graph or a schedule of it is in use."""
        return self._builder.constant(name, array, bool(copy))

    def output(
        self,
        name: str,
        value: Value,
        *,
        layout: str | None = None,
        strides: Sequence[int] | None = None,
        alignment: int = 1,
    ) -> None:
        """An array that each run fills. The options are those of `input`."""
        _check_new("output", name, self._outputs)
        self._builder.output(name, value, layout, strides, alignment)
        self._outputs[name] = None

    def kernel(
        self,
        name: str,
        function: Callable[..., object] | None,
        inputs: Sequence[Value | tuple[Value, Port]],
        outputs: Output | Sequence[Output],
        *,
        scratch: int | Scratch | None = None,
        tags: Tags | None = None,
    ) -> Any:
        """Adds a kernel, and returns a value for one `Output` or a list for several.

        Each run calls `function(*inputs, *outputs)` with NumPy views whose axes are in the memory order of
        their ports, and with `scratch=` if it has any. A schedule that is only read needs no function.
        """
        if function is not None and not callable(function):
            raise TypeError(f"kernel {name!r}: function must be callable, not {type(function).__name__}")
        if not isinstance(inputs, list | tuple):
            raise TypeError(f"kernel {name!r}: inputs must be a list or tuple, not {type(inputs).__name__}")
        written = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
        if not all(isinstance(output, Output) for output in written):
            raise TypeError(f"kernel {name!r}: outputs must be an Output or a list of them, not {outputs!r}")
        read = [item if isinstance(item, tuple) and len(item) == 2 else (item, _DENSE) for item in inputs]
        values = self._builder.kernel(name, read, written, scratch, tags)
        self._kernels.append(Kernel(name, function))
        return values[0] if isinstance(outputs, Output) else values

    def embed(
        self, parts: Sequence[tuple[Value, Sequence[int]]], shape: Sequence[int], border: object = 0
    ) -> Value:
        """Places each `(value, offsets)` in a tensor of `shape`, and sets the rest to `border`.

        The parts may not overlap. With a border of None, the rest may hold anything.
        """
        return self._builder.embed(parts, shape, border)

    def label(self, value: Value, name: str, tags: Tags | None = None) -> Value:
        """Names the move that made `value`, for tensors, copies and errors. A value keeps its first name."""
        return self._builder.label(value, name, tags)

    def declare(self, name: str, shape: Sequence[int], dtype: object) -> Value:
        """A value to use before `define` says what it is, for graphs that arrive in any order."""
        return self._builder.declare(name, shape, dtype)

    def define(self, declared: Value, value: Value) -> None:
        self._builder.define(declared, value)

    def plan(self, **options: Unpack[PlanOptions]) -> Schedule:
        """Gives every tensor its place, such that as little as possible is moved."""
        if unknown := options.keys() - PlanOptions.__optional_keys__:
            known = ", ".join(PlanOptions.__annotations__)
            raise TypeError(f"plan: there is no option {min(unknown)!r}; the options are {known}")
        planned = self._builder.plan(**options)
        return Schedule.of(Program(planned, tuple(self._inputs), tuple(self._outputs), tuple(self._kernels)))

    def validate(self, schedule: Schedule) -> None:
        """Raises unless `schedule` is right for this graph. It runs stand-ins for the kernels."""
        if not isinstance(schedule, Schedule):
            raise TypeError(f"validate: schedule must be a Schedule, not {type(schedule).__name__}")
        self._builder.validate(schedule._program.planned)


_DENSE = Port()


def _check_new(operation: str, name: str, names: Mapping[str, None]) -> None:
    if isinstance(name, str) and name in names:
        raise ValueError(f"{operation}: the graph has an {operation} named {name!r} already")
