#!/usr/bin/env python3
"""Times calls on small arrays beside their twins in NumPy and PyTorch, and checks every result."""

import functools
import importlib.util
import statistics
import time
import timeit
from typing import Any

import numpy as np
from measure import Call, is_exact, listed, random_inputs, select
from workloads import WORKLOADS, Array

import restride as rs

# Where NumPy gives a view, its twin copies it.
TWINS = {
    "copy(x)": "np.copy(x)",
    "copy(xt)": "np.ascontiguousarray(xt)",
    "slice(x, (1, 1), (4, 4))": "x[1:5, 1:5].copy()",
    "split(x, 2, 1)": "[y.copy() for y in np.split(x, 2, 1)]",
    "array_split(x, 3, 1)": "[y.copy() for y in np.array_split(x, 3, 1)]",
    "copy(x, out=y)": "np.copyto(z, x) or z",
    "fill(y, 3)": "np.copyto(z, 3) or z",
    "fill(y, row)": "np.copyto(z, row) or z",
    "rearrange(x, 'a (b c) -> b a c', c=2)": "x.reshape(8, 8, 2).transpose(1, 0, 2).copy()",
    "depth_to_space(x4, 2)": "x4.reshape(2, 2, 4, 8).transpose(2, 0, 3, 1).reshape(1, 1, 8, 16)",
    "space_to_depth(x4, 2)": "x4.reshape(4, 2, 2, 4, 2).transpose(2, 4, 0, 1, 3).reshape(1, 16, 2, 4)",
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
    "take(x, indices, 1)",
    "astype(x, np.float64)",
]
TWINS |= {call: f"np.{call}.copy()" for call in VIEWS} | {call: f"np.{call}" for call in COPIES}
# These take any shape, in the place of calls that are written for 8 x 16.
FOR_ANY_SHAPE = {
    "reshape(x, (4, -1))": "np.reshape(x, (4, -1)).copy()",
    "broadcast_to(row, x.shape)": "np.broadcast_to(row, x.shape).copy()",
    "rearrange(x, 'a (b c) -> b a c', c=2)": "x.reshape(len(x), -1, 2).transpose(1, 0, 2).copy()",
}
TORCH_TWINS = {
    "rs.copy(x)": "x.clone()",
    "rs.transpose(x)": "x.T.contiguous()",
    "rs.pad(x, 1)": "torch.nn.functional.pad(x, (1, 1, 1, 1))",
    "rs.concatenate([x, x, x], 1)": "torch.cat([x, x, x], 1)",
    "rs.copy(x, out=y)": "z.copy_(x)",
    "plan(x)": "x.flip(1)",
    "plan(x, out=y)": "z.copy_(x.flip(1))",
    "fused(x)": "x.flip(1)",
    "fused_chain(x)": "chain(x)",
}


def arrays_in(result: Any) -> list[Any]:
    return [y for part in listed(result) for y in listed(part)]


def nanoseconds(statements: list[str], names: dict[str, Any], calls: int = 1000) -> list[float]:
    """The best time of each statement. They take turns, and must all give the last one's result."""
    expected = [np.ascontiguousarray(y) for y in arrays_in(eval(statements[-1], names))]
    for statement in statements:
        if not is_exact(arrays_in(eval(statement, names)), expected):
            raise SystemExit(f"{statement} differs from {statements[-1]}")
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    rounds = [[timer.timeit(calls) / calls * 1e9 for timer in timers] for _ in range(20)]
    return [min(times) for times in zip(*rounds, strict=True)]


def print_row(call: str, ours: float, theirs: float) -> None:
    print(f"{call:44}{ours:10.0f}{theirs:10.0f}{theirs / ours:8.2f}x")


def compare(title: str, peer: str, twins: dict[str, str], names: dict[str, Any]) -> None:
    print(f"\n{title:44}{'restride':>10}{peer:>10}")
    for call, twin in twins.items():
        print_row(call, *nanoseconds([call, twin], {"np": np, "rs": rs, **names}))


def compare_with_numpy(x: Array) -> None:
    names = {"x": x, "xt": x.T, "x4": x.reshape(1, 4, 4, 8), "row": x[0], "indices": np.array([1, 0, 3])}
    names |= {"y": np.empty_like(x), "z": np.empty_like(x)}
    compare("8 x 16 float32, ns", "NumPy", {f"rs.{call}": twin for call, twin in TWINS.items()}, names)


def compare_on_varying_shapes() -> None:
    """Each call gets other arrays than the last, of 48 shapes in turn."""
    shapes = [(rows, columns) for rows in range(6, 18) for columns in (12, 16, 20, 24)]
    inputs = [np.random.default_rng().random(shape, np.float32) for shape in shapes]
    names = {"np": np, "rs": rs, "indices": np.array([1, 0, 3])}
    names["cases"] = [(x, x.T, x[0], np.empty_like(x), np.empty_like(x)) for x in inputs]
    print(f"\n{'48 shapes in turn, ns':44}{'restride':>10}{'NumPy':>10}")
    twins = {
        call: twin for call, twin in TWINS.items() if "x4" not in call and "16" not in call
    } | FOR_ANY_SHAPE
    twins = {f"rs.{call}": twin for call, twin in twins.items()}
    names["fused"] = rs.fuse(lambda x: np.roll(x, 1, 1).T)
    for call, twin in (twins | {"fused(x)": "np.roll(x, 1, 1).T.copy()"}).items():
        loops = [f"[{code} for x, xt, row, y, z in cases]" for code in (call, twin)]
        print_row(call, *(time / len(shapes) for time in nanoseconds(loops, names, calls=20)))


def compare_with_torch(array: Array) -> None:
    import torch

    x = torch.from_numpy(array)
    names = {"torch": torch, "x": x, "y": torch.empty_like(x), "z": torch.empty_like(x)}
    names |= {"plan": rs.plan(lambda x: x.flip(1), x), "fused": rs.fuse(lambda x: x.flip(1))}
    names["chain"] = lambda x: x.roll(1, 0).view(8, 4, 4).permute(1, 0, 2).contiguous()
    names["fused_chain"] = rs.fuse(names["chain"])
    compare("the same as tensors, ns", "PyTorch", TORCH_TWINS, names)


def first_call_ns(call: Call) -> float:
    """With no plan in the cache, and nothing known of earlier calls."""
    rs.clear_plan_cache()
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e9


def compare_plans() -> None:
    print(f"\n{'ns':44}{'plan':>10}{'fuse':>10}{'NumPy':>10}{'new shape':>12}")
    for work in select(WORKLOADS, "tiny"):
        fn, inputs = functools.partial(work.fn, np), tuple(random_inputs(work))
        names = {"fn": fn, "plan": rs.plan(fn, *inputs), "fused": rs.fuse(fn), "x": inputs}
        copied = "[y.copy() for y in fn(*x)]" if isinstance(fn(*inputs), list) else "fn(*x).copy()"
        times = nanoseconds(["plan(*x)", "fused(*x)", copied], names)
        new = statistics.median(first_call_ns(functools.partial(rs.fuse(fn), *inputs)) for _ in range(99))
        print(f"{work.name:44}" + "".join(f"{figure:10.0f}" for figure in times) + f"{new:12.0f}")


def main() -> None:
    x = np.random.default_rng().random((8, 16), np.float32)
    compare_with_numpy(x)
    compare_on_varying_shapes()
    compare_plans()
    if importlib.util.find_spec("torch"):
        compare_with_torch(x)


if __name__ == "__main__":
    main()
