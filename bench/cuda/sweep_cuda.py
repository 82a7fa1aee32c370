#!/usr/bin/env python3
"""Times generated workloads on a CUDA GPU beside a device-to-device copy, and lists the worst.

It checks every result that it times against PyTorch's.
"""

import argparse
import functools
import itertools
import math
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import generate
from measure import listed
from race_cuda import copy_seconds, queued_seconds
from to_torch import TorchNamespace, Widths
from workloads import Shape, Workload

import restride as rs


class Reference(TorchNamespace):
    """PyTorch's own pads take only a few axes and types."""

    def pad(
        self, x: torch.Tensor, widths: Widths, mode: str = "constant", constant_values: float = 0
    ) -> torch.Tensor:
        if mode == "constant":
            return super().pad(x, widths, mode, constant_values)
        for axis, pair in enumerate(widths):
            if any(pair):
                x = self.take(x, np.pad(np.arange(x.shape[axis]), pair, mode), axis)
        return x


def random_tensor(shape: Shape, dtype: str, skipped: int) -> torch.Tensor:
    """It starts `skipped` elements into its allocation."""
    flat = torch.randint(0, 127, (skipped + math.prod(shape),), dtype=torch.uint8, device="cuda")
    return flat.to(getattr(torch, dtype))[skipped:].reshape(shape)


def share_of_copy(work: Workload, is_misaligned: bool) -> float:
    inputs = [random_tensor(shape, work.dtype, int(is_misaligned)) for shape in work.shapes]
    ours = functools.partial(rs.plan(functools.partial(work.fn, np), *inputs), *inputs)
    expected = listed(work.fn(Reference(), *inputs))
    if not all(itertools.starmap(torch.equal, zip(listed(ours()), expected, strict=True))):
        raise SystemExit(f"restride's result differs from PyTorch's: {work.name}")
    return copy_seconds(inputs, expected) / queued_seconds(ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="by default, a new one")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--bytes", type=float, nargs=2, default=[1.5e8, 4e8], metavar=("LEAST", "MOST"))
    parser.add_argument("--worst", type=int, default=20, help="how many to list")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch sees no GPU")

    print(torch.cuda.get_device_name(), "| seed", args.seed)
    results = []
    for drawn in itertools.islice(generate.mixed(args.seed, *args.bytes), args.count):
        is_misaligned = drawn.storage == "misaligned"
        name = drawn.work.name + " (misaligned)" * is_misaligned
        results.append((share_of_copy(drawn.work, is_misaligned), name))
    for share, name in sorted(results)[: args.worst]:
        print(f"{share:5.0%}  {name}")
    mean = geometric_mean(share for share, _ in results)
    above = sum(share >= 0.75 for share, _ in results)
    print(f"{len(results)} workloads: {mean:.0%} of a device copy, {above} of them at 75% or more")


if __name__ == "__main__":
    main()
