#!/usr/bin/env python3
"""Shows how time grows with ten times the bytes, and with ten times the inputs.

A call that repeats finds 3,000 small inputs in L2, and 30,000 no longer. With the caches emptied before each
call, both sizes come from memory, and the growth is that of the work alone.
"""

import functools
from collections.abc import Callable

import numpy as np
from measure import is_exact, numpy_outputs, random_inputs, seconds
from sweep import cold_seconds
from workloads import Workload, hw, permute, single

import restride as rs

CASES: dict[str, Callable[[int], Workload]] = {
    "transpose, 100 MB": lambda k: single("", "float32", [(5000 * k, 5000)], permute(1, 0)),
    "reflect pad, 100 MB": lambda k: single(
        "", "float32", [(400 * k, 250, 250)], lambda xp, x: xp.pad(x, hw(3, 1), "reflect")
    ),
    "pixels to planes, 100 MB": lambda k: single("", "uint8", [(16 * k, 1080, 1920, 3)], permute(0, 3, 1, 2)),
    "concat, 3,000 inputs": lambda k: single(
        "", "float32", [(16, 4)] * 3000 * k, lambda xp, *x: xp.concatenate(x, 1)
    ),
}


def times(work: Workload) -> tuple[float, float, float]:
    """Of a later call, of one with cold caches, and of one that has to compile."""
    inputs = random_inputs(work)
    call = functools.partial(rs.fuse(functools.partial(work.fn, np)), *inputs)
    if not is_exact(call(), numpy_outputs(work, inputs)):
        raise SystemExit("restride's result differs from NumPy's")
    return seconds(call, 0.1), cold_seconds(call, 0.1), seconds(lambda: (rs.clear_plan_cache(), call()), 0.1)


def main() -> None:
    rs.set_pool_limit(2 << 30)  # or only the larger result would pay for fresh pages
    print(f"{'':28}{'ms':>10}{'10x: ms':>10}{'growth':>12}{'cold':>12}{'compiling':>12}")
    for name, case in CASES.items():
        small, large = times(case(1)), times(case(10))
        growth = "".join(f"{after / before:11.1f}x" for before, after in zip(small, large, strict=True))
        print(f"{name:28}{small[0] * 1e3:10.2f}{large[0] * 1e3:10.2f}{growth}")


if __name__ == "__main__":
    main()
