#!/usr/bin/env python3
"""Times calls on small arrays beside their NumPy twins, and checks every result."""

import functools
import timeit
from typing import Any

import numpy as np
from measure import is_exact, listed, random_inputs, select
from workloads import WORKLOADS

import restride as rs

# Where NumPy gives a view, its twin copies it.
TWINS = {
    "copy(x)": "np.copy(x)",
    "copy(xt)": "np.ascontiguousarray(xt)",
    "slice(x, (1, 1), (4, 4))": "x[1:5, 1:5].copy()",
    "split(x, 2, 1)": "[y.copy() for y in np.split(x, 2, 1)]",
    "array_split(x, 3, 1)": "[y.copy() for y in np.array_split(x, 3, 1)]",
}
VIEWS = [
    "transpose(x)",
    "reshape(x, (16, 8))",
    "flip(x, 1)",
    "squeeze(x)",
    "expand_dims(x, 0)",
    "broadcast_to(x, (2, 8, 16))",
]
COPIES = [
    "pad(x, 1)",
    "pad(x, 1, constant_values=3)",
    "pad(x, ((1, 1), (2, 2)), 'edge')",
    "concatenate([x, x, x], 1)",
    "stack([x, x])",
    "roll(x, 1, 1)",
    "tile(x, 2)",
    "repeat(x, 2, 1)",
    "take(x, [1, 0, 3], 1)",
    "astype(x, np.float64)",
]
TWINS |= {call: f"np.{call}.copy()" for call in VIEWS} | {call: f"np.{call}" for call in COPIES}


def nanoseconds(statements: list[str], names: dict[str, Any]) -> list[float]:
    """The best time of each statement. They take turns, and must all give the last one's result."""
    expected = [np.ascontiguousarray(y) for y in listed(eval(statements[-1], names))]
    for statement in statements:
        if not is_exact(eval(statement, names), expected):
            raise SystemExit(f"{statement} differs from {statements[-1]}")
    timers, calls = [timeit.Timer(statement, globals=names) for statement in statements], 1000
    rounds = [[timer.timeit(calls) / calls * 1e9 for timer in timers] for _ in range(20)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    x = np.random.default_rng().random((8, 16), np.float32)
    print(f"{'8 x 16 float32, ns':36}{'restride':>10}{'NumPy':>10}")
    for call, twin in TWINS.items():
        ours, theirs = nanoseconds([f"rs.{call}", twin], {"np": np, "rs": rs, "x": x, "xt": x.T})
        print(f"{call:36}{ours:10.0f}{theirs:10.0f}{theirs / ours:8.2f}x")

    print(f"\n{'ns':36}{'plan':>10}{'fuse':>10}{'NumPy':>10}")
    for work in select(WORKLOADS, "tiny"):
        fn, inputs = functools.partial(work.fn, np), tuple(random_inputs(work))
        names = {"fn": fn, "plan": rs.plan(fn, *inputs), "fused": rs.fuse(fn), "x": inputs}
        copied = "[y.copy() for y in fn(*x)]" if isinstance(fn(*inputs), list) else "fn(*x).copy()"
        times = nanoseconds(["plan(*x)", "fused(*x)", copied], names)
        print(f"{work.name:36}" + "".join(f"{time:10.0f}" for time in times))


if __name__ == "__main__":
    main()
