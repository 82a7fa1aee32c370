#!/usr/bin/env python3
"""Measures what a fused call costs besides the move: time on a new shape, and memory.

A first call finds the plan cache and the function's tape empty. It is timed after other first calls, as in a
loop of ever-new shapes, and alone, after calls that have compiled nothing. Its result comes from the
pool, as a later call's does; the page faults of memory that the process has never used are shown apart.
Memory is the growth of the peak resident size during a first call into existing outputs, which Linux counts
to within a few hundred kilobytes.
"""

import argparse
import ctypes
import functools
import re
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from measure import Call, is_exact, listed, numpy_outputs, random_inputs, select
from workloads import WORKLOADS, Array, Workload

import restride as rs


class Overhead(NamedTuple):
    later_us: float
    first_extra_us: float
    first_extra_alone_us: float
    first_extra_with_empty_pool_us: float
    extra_kib: float

    def __str__(self) -> str:
        return "".join(f"{figure:14.1f}" for figure in self)


def require_exact(result: Array, expected: list[Array]) -> None:
    if not is_exact(result, expected):
        raise SystemExit("restride's result differs from NumPy's")


def microseconds(call: Call, warm_up: Call, resets: list[Call], expected: list[Array]) -> float:
    for _ in range(3):  # the same caches are warm, and the same threads awake, for each kind of call
        warm_up()
    for reset in resets:
        reset()
    start = time.perf_counter()
    result = call()
    elapsed = time.perf_counter() - start
    require_exact(result, expected)
    return elapsed * 1e6


def peak_growth_kib(call: Call) -> int:
    def peak() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    # Memory that is free but still resident could be reused without showing.
    rs.empty_pool()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # lowers the peak to the current size
    before = peak()
    call()
    return max(peak() - before, 0)


def overhead(work: Workload, rounds: int) -> Overhead:
    inputs = random_inputs(work)
    expected = numpy_outputs(work, inputs)

    def newly_fused() -> Call:
        return functools.partial(rs.fuse(functools.partial(work.fn, np)), *inputs)

    def compile_anew() -> None:
        rs.clear_plan_cache()
        newly_fused()()

    call = newly_fused()
    samples = [
        [
            microseconds(call, call, [], expected),
            microseconds(newly_fused(), compile_anew, [rs.clear_plan_cache], expected),
            microseconds(newly_fused(), call, [rs.clear_plan_cache], expected),
            microseconds(newly_fused(), call, [rs.clear_plan_cache, rs.empty_pool], expected),
        ]
        for _ in range(rounds)
    ]
    later, first, alone, unpooled = map(median, zip(*samples, strict=True))

    out = call()
    for y in listed(out):
        y.fill(127)  # no input holds this
    rs.clear_plan_cache()
    extra_kib = peak_growth_kib(functools.partial(newly_fused(), out=out))
    require_exact(out, expected)
    return Overhead(later, first - later, alone - later, unpooled - later, extra_kib)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a family, or part of a workload's name")
    parser.add_argument("--rounds", type=int, default=9, help="calls of each kind; the median counts")
    args = parser.parse_args()

    print(f"{'':28}{'later call':>14}{'first call':>14}{'alone':>14}{'+ empty pool':>14}{'memory':>14}")
    print(f"{'':28}{'us':>14}{'extra us':>14}{'extra us':>14}{'extra us':>14}{'extra KiB':>14}")
    rows = []
    for work in select(WORKLOADS, args.only):
        rows.append(overhead(work, max(args.rounds, 1)))
        print(f"{work.name:28}{rows[-1]}", flush=True)
    for statistic in (median, max):
        print(f"{statistic.__name__:28}{Overhead(*map(statistic, zip(*rows, strict=True)))}")


if __name__ == "__main__":
    main()
