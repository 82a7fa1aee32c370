#!/usr/bin/env python3
"""Times large moves through each of Python's interfaces, as multiples of the time under `rs.fuse`."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
from measure import Call, batch_seconds, is_exact, listed, randomise
from workloads import Array

import restride as rs

Move = Callable[[Any], Any]

# The type and shape of the input, the move, and the same as a pattern if there is one.
MOVES: dict[str, tuple[str, tuple[int, ...], Move, str | None]] = {
    "transpose, 1 MB": ("float32", (500, 520), rs.transpose, "h w -> w h"),
    "transpose, 36 MB": ("float32", (3000, 3001), rs.transpose, "h w -> w h"),
    "pixels to planes, 6 MB": (
        "uint8",
        (1080, 1920, 3),
        lambda x: rs.transpose(x, (2, 0, 1)),
        "h w c -> c h w",
    ),
    "repeat, 8 MB": ("int16", (1000, 2000), lambda x: rs.repeat(x, 2, 1), "h w -> h (w 2)"),
    "reflect pad, 13 MB": ("float32", (64, 224, 224), lambda x: rs.pad(x, {1: 3, 2: 3}, "reflect"), None),
    "concatenate, 12 MB": ("float32", (4096, 250), lambda x: rs.concatenate([x, x, x], 1), None),
    "split, 12 MB": ("float32", (4096, 768), lambda x: rs.split(x, 3, 1), None),
    "take, 8 MB": ("float32", (64, 32768), lambda x: rs.take(x, SHUFFLED, 0), None),
    "take of 50,000, 6 MB": ("float32", (50_000, 32), lambda x: rs.take(x, MANY_SHUFFLED, 0), None),
}
SHUFFLED, MANY_SHUFFLED = (np.random.default_rng(0).permutation(count) for count in (64, 50_000))
INTERFACES = ["eager", "rearrange", "plan", "torch eager", "torch fuse"]


def calls(x: Array, move: Move, pattern: str | None) -> dict[str, Call]:
    fused, plan = rs.fuse(move), rs.plan(move, x)
    named = {"fuse": lambda: fused(x), "eager": lambda: move(x), "plan": lambda: plan(x)}
    if pattern:
        named["rearrange"] = lambda: rs.rearrange(x, pattern)
    if importlib.util.find_spec("torch"):
        import torch

        tensor = torch.from_numpy(x)
        named |= {"torch eager": lambda: move(tensor), "torch fuse": lambda: fused(tensor)}
    return named


def best_seconds(named: dict[str, Call]) -> dict[str, float]:
    """The calls take turns, and must all give the first one's result."""
    expected = listed(named["fuse"]())
    for name, call in named.items():
        if not is_exact(call(), expected):
            raise SystemExit(f"the result through {name} differs")
    rounds = [[batch_seconds(call, 4) for call in named.values()] for _ in range(25)]
    return dict(zip(named, map(min, zip(*rounds, strict=True)), strict=True))


def main() -> None:
    print(f"{'':24}{'fuse, us':>12}" + "".join(f"{name:>12}" for name in INTERFACES))
    for title, (dtype, shape, move, pattern) in MOVES.items():
        (x,) = randomise([np.empty(shape, dtype)])
        times = best_seconds(calls(x, move, pattern))
        ratios = (f"{times[name] / times['fuse']:.2f}x" if name in times else "" for name in INTERFACES)
        print(f"{title:24}{times['fuse'] * 1e6:12.0f}" + "".join(f"{ratio:>12}" for ratio in ratios))


if __name__ == "__main__":
    main()
