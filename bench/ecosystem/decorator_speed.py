"""What adding `@rs.fuse` does to three pieces of ordinary code, and what a call on a small tensor costs."""

from __future__ import annotations

import argparse
import random
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import ordinary_code
import torch

import restride as rs

Call = Callable[[], Any]
#: Makes a call of the plain or the decorated function, on inputs that both share.
Runner = Callable[[Callable[..., Any]], Call]


def collate(scale: int) -> Runner:
    shapes = [(240 + 4 * (i % 9), 320 - 8 * (i % 7), 3) for i in range(64 // scale)]
    samples = [(torch.randint(0, 256, shape, dtype=torch.uint8), i) for i, shape in enumerate(shapes)]

    def runner(function: Callable[..., Any]) -> Call:
        rng = random.Random(0)  # every call draws new crops, so no plan is ever used twice
        return lambda: function(samples, rng)

    return runner


def swin_forward(scale: int) -> Runner:
    x = torch.randn(32 // scale, 56, 56, 96)
    return lambda function: lambda: function(x)


def swin_training(scale: int) -> Runner:
    x = torch.randn(32 // scale, 56, 56, 96, requires_grad=True)
    gradient = torch.randn_like(ordinary_code.shifted_windows(x))
    return lambda function: lambda: (y := function(x), torch.autograd.grad(y, x, gradient))


def volume(scale: int) -> Runner:
    scan = np.random.default_rng(0).random((155 // scale, 240, 240, 4), np.float32)
    return lambda function: lambda: function(scan)


CASES = {
    "collate": (ordinary_code.collate, collate),
    "Swin windows, forward": (ordinary_code.shifted_windows, swin_forward),
    "Swin windows, forward and backward": (ordinary_code.shifted_windows, swin_training),
    "volume patches": (ordinary_code.volume_patches, volume),
}

SMALL_CALLS = ["rs.copy(x)", "rs.pad(x, 1)", "rs.concatenate([x, x, x], 1)", "rs.flip(x, 1, out=y)"]


def median_milliseconds(calls: list[Call], rounds: int) -> list[float]:
    """The calls take turns, so that they meet the same noise."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append((time.perf_counter() - start) * 1e3)
    return [statistics.median(own) for own in times]


def report_ordinary_code(rounds: int, scale: int) -> None:
    print("| code | plain, ms | decorated, ms | speed-up |\n| --- | --: | --: | --: |")
    for name, (function, make_runner) in CASES.items():
        runner = make_runner(scale)
        calls = [runner(function), runner(rs.fuse(function))]
        for _ in range(2):
            torch.testing.assert_close(calls[1](), calls[0](), rtol=0, atol=0, check_stride=True)
        plain, fused = median_milliseconds(calls, rounds)
        print(f"| {name} | {plain:.1f} | {fused:.1f} | {plain / fused:.1f}x |", flush=True)


def report_small_calls(rounds: int) -> None:
    print("\n| call on 8 x 16 float32 | NumPy, us | PyTorch, us | difference |\n| --- | --: | --: | --: |")
    for code in SMALL_CALLS:
        x = torch.randn(8, 16)
        scopes = [
            {"rs": rs, "x": x.numpy(), "y": np.empty((8, 16), "f4")},
            {"rs": rs, "x": x, "y": x.clone()},
        ]
        np.testing.assert_array_equal(*(eval(code, scope) for scope in scopes))
        array, tensor = (
            min(timeit.repeat(code, globals=s, number=1000, repeat=rounds)) * 1e3 for s in scopes
        )
        print(f"| `{code}` | {array:.2f} | {tensor:.2f} | {tensor - array:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1, help="for PyTorch and restride alike")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--scale", type=int, default=1, choices=[1, 2, 4, 8, 16], help="divides the inputs")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    rs.set_num_threads(options.threads)
    report_ordinary_code(options.rounds, options.scale)
    report_small_calls(options.rounds)


if __name__ == "__main__":
    main()
