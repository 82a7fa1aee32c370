"""The speed limit: a sequential move of as many cache lines as a workload must read and write."""

import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measure import CACHE_LINE, Call, aligned_empty, listed
from workloads import Array, Function, Workload

THREADS = len(os.sched_getaffinity(0))


@functools.cache
def move_lines() -> Function:
    flags = ["-O2", "-fno-builtin", "-Wno-psabi", "-march=native", "-fopenmp", "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "limit.so")
        subprocess.run(["gcc", *flags, Path(__file__).with_name("limit.c"), "-o", library], check=True)
        kernel = ctypes.CDLL(str(library)).move_lines
    kernel.argtypes = [ctypes.c_void_p, ctypes.c_long] * 2 + [ctypes.c_int] * 2
    return kernel


class WithoutCasts:
    """NumPy, except that `astype` changes nothing."""

    def __getattr__(self, name: str) -> Function:
        return (lambda x, dtype: x) if name == "astype" else getattr(np, name)


def lines_read(work: Workload, inputs: list[Array]) -> int:
    """How many lines of the inputs hold an element that reaches an output.

    The workload runs on tensors in which each element is the number of its line.
    """
    first = 1000  # above any pad value
    tags, end = [], first
    for x in inputs:
        addresses = np.uint32(x.ctypes.data % CACHE_LINE)  # counted from the line of the lowest element
        for extent, stride in zip(x.shape, x.strides, strict=True):
            steps = np.arange(extent, dtype=np.uint32) * np.uint32(abs(stride))
            addresses = np.add.outer(addresses, steps[::-1] if stride < 0 else steps)
        addresses //= CACHE_LINE
        addresses += end
        tags.append(addresses.view(np.int32))
        end = int(addresses.max()) + 1
    seen = np.zeros(end, bool)
    for y in listed(work.fn(WithoutCasts(), *tags)):
        seen[y] = True
    return int(seen[first:].sum())


def sequential_moves(work: Workload, inputs: list[Array], outputs: list[Array]) -> list[Call]:
    """On one thread or all, through the cache or past it. The fastest of these is the limit."""
    in_lines, out_lines = lines_read(work, inputs), sum(y.nbytes for y in outputs) // CACHE_LINE + 1
    source, target = (aligned_empty((lines, CACHE_LINE), "uint8") for lines in (in_lines, out_lines))
    source[...] = target[...] = 1  # untouched pages would all be one page of zeros
    # These pointers keep their arrays alive.
    src, dst = (buffer.ctypes.data_as(ctypes.c_void_p) for buffer in (source, target))
    return [
        functools.partial(move_lines(), src, in_lines, dst, out_lines, threads, stream)
        for threads in {1, THREADS}
        for stream in (False, True)
    ]
