"""Inputs, the check and the clock that every benchmark uses."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from workloads import Array, Shape, Workload

Call = Callable[[], Any]

CACHE_LINE = 64


def select(workloads: Sequence[Workload], only: str) -> list[Workload]:
    """The workloads of the family `only`, or with `only` in their name."""
    chosen = [work for work in workloads if only == work.family or only in work.name]
    if not chosen:
        raise SystemExit(f"no workload or family matches {only!r}")
    return chosen


def aligned_empty(shape: Shape, dtype: str) -> Array:
    buffer = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % CACHE_LINE)


def randomise(inputs: list[Array]) -> list[Array]:
    for x in inputs:
        x[...] = np.random.default_rng().integers(0, 127, x.shape, np.uint8)
    return inputs


def random_inputs(work: Workload) -> list[Array]:
    """Aligned to a cache line, as the limit's buffers are."""
    return randomise([aligned_empty(shape, work.dtype) for shape in work.shapes])


def listed(result: Any) -> list[Array]:
    return list(result) if isinstance(result, (list, tuple)) else [result]


def numpy_outputs(work: Workload, inputs: list[Array]) -> list[Array]:
    return [np.ascontiguousarray(y) for y in listed(work.fn(np, *inputs))]


def is_exact(result: Any, expected: list[Array]) -> bool:
    """Whether the result is dense and has the expected shapes, types and bits."""
    outputs = [np.asarray(y) for y in listed(result)]
    return len(outputs) == len(expected) and all(
        y.flags.c_contiguous and (y.shape, y.dtype) == (e.shape, e.dtype) and y.tobytes() == e.tobytes()
        for y, e in zip(outputs, expected, strict=True)
    )


def batch_seconds(call: Call, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count


def seconds(call: Call, budget: float) -> float:
    """The median time of one call, after the previous contender's threads have gone to sleep."""
    time.sleep(budget / 2)
    warm = [batch_seconds(call, 1) for _ in range(3)][-1]
    batch = max(1, int(2e-4 / warm))  # long enough that reading the clock does not count
    samples: list[float] = []
    deadline = time.perf_counter() + budget
    while len(samples) < 3 or time.perf_counter() < deadline:
        samples.append(batch_seconds(call, batch))
    return statistics.median(samples)
