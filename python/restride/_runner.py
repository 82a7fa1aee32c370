"""Running a schedule with Python functions for its kernels."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from restride import _core


class Kernel(NamedTuple):
    name: str
    function: Callable[..., object] | None


class Program(NamedTuple):
    """All that a run needs of a graph, as it was when it was planned."""

    planned: _core.PlannedGraph
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    kernels: tuple[Kernel, ...]


def aligned_bytes(size: int, alignment: int) -> NDArray[np.uint8]:
    memory = np.empty(size + alignment, np.uint8)
    return np.ndarray(size, np.uint8, memory, -memory.ctypes.data % alignment)


class Runner:
    """A schedule and an arena, made by `Schedule.runner`. It does one run at a time."""

    def __init__(self, program: Program, arena: Any, fast: Any) -> None:
        self._functions = tuple(map(_function_of, program.kernels))
        self._program = program
        self._inputs, self._outputs = set(program.inputs), set(program.outputs)
        self._runner = _core.GraphRunner(program.planned, arena, fast)
        self._in_use = threading.Lock()

    def run(self, inputs: Mapping[str, Any], out: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Takes an array for each input, by name, and returns the outputs: those in `out`, or new ones.

        The arrays must have the shapes, types and strides that the graph declares. Whatever a kernel raises
        is passed on; the outputs are then incomplete, and the runner can be used again.
        """
        out = {} if out is None else out
        # Most calls are right, and should not pay for finding out what is wrong.
        if not (
            type(inputs) is type(out) is dict
            and inputs.keys() == self._inputs
            and out.keys() <= self._outputs
        ):
            _check_names("input", inputs, self._program.inputs)
            _check_names("output", out, self._program.outputs)
            if missing := [name for name in self._program.inputs if name not in inputs]:
                raise ValueError(f"run: input {missing[0]!r} is missing")
        given = [inputs[name] for name in self._program.inputs]
        outs = [out.get(name) for name in self._program.outputs]

        if not self._in_use.acquire(blocking=False):
            raise RuntimeError("run: this runner is in a run already; give each thread its own")
        try:
            results = self._runner.run(given, outs, self._functions)
        finally:
            self._in_use.release()
        return dict(zip(self._program.outputs, results, strict=True))


def _function_of(kernel: Kernel) -> Callable[..., object]:
    if kernel.function is None:
        raise ValueError(f"run: kernel {kernel.name!r} has no function")
    return kernel.function


def _check_names(role: str, arrays: Mapping[str, Any], names: tuple[str, ...]) -> None:
    if not isinstance(arrays, Mapping):
        raise TypeError(f"run: {role}s must be a mapping from names to arrays, not {type(arrays).__name__}")
    if unknown := arrays.keys() - names:
        raise ValueError(f"run: the graph has no {role} {unknown.pop()!r}; its {role}s are {list(names)}")
