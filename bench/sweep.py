#!/usr/bin/env python3
"""Times generated workloads beside NumPy, PyTorch and the speed limit, and lists the worst.

It checks every result that it times.
"""

import argparse
import functools
import itertools
import time
from statistics import geometric_mean, median
from typing import NamedTuple

import contenders
import generate
import numpy as np
from limit import sequential_moves
from measure import Call, is_exact, listed, numpy_outputs, seconds
from workloads import Array, Workload

import restride as rs

COUNTED_BYTES = 100_000  # below this, a time says more about the call than about the move
EVICTION_BYTES = 128 << 20


class Result(NamedTuple):
    name: str
    nbytes: int
    share: float  # of the limit
    lead: float  # over the faster of NumPy and PyTorch

    def __str__(self) -> str:
        return f"{self.share:5.0%} {self.lead:6.2f}x {self.nbytes / 1e6:9.3f} MB  {self.name}"


@functools.cache
def eviction_buffer() -> Array:
    return np.ones(EVICTION_BYTES, np.uint8)


def cold_seconds(call: Call, budget: float) -> float:
    """The median time of a call that finds none of its data in cache."""
    time.sleep(budget / 2)
    samples = []
    for _ in range(5):
        eviction_buffer().max()
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return median(samples)


def restride_call(work: Workload, inputs: list[Array], interface: str, into_out: bool) -> Call:
    fn = functools.partial(work.fn, np)
    if interface == "torch":
        import torch

        # PyTorch has no negative strides, so reversed inputs stay NumPy's.
        inputs = [torch.from_numpy(x) if min(x.strides) >= 0 else x for x in inputs]
    call = functools.partial(rs.plan(fn, *inputs) if interface == "plan" else rs.fuse(fn), *inputs)
    if not into_out:
        return call
    result = call()
    outs = [np.empty(y.shape, np.asarray(y).dtype) for y in listed(result)]  # as NumPy aligns them
    return functools.partial(call, out=outs if isinstance(result, list) else outs[0])


def peer_calls(work: Workload, inputs: list[Array], expected: list[Array], peers: list[str]) -> list[Call]:
    calls = []
    if "numpy" in peers:
        # A view of an input is not a result, even if it is dense.
        def owned(y: Array) -> Array:
            return y.copy() if any(np.may_share_memory(y, x) for x in inputs) else np.ascontiguousarray(y)

        calls.append(lambda: [owned(y) for y in listed(work.fn(np, *inputs))])
    if "torch" in peers:
        try:
            call = contenders.torch(work, inputs)
            outputs = [np.asarray(y) for y in call()]
        except (RuntimeError, ValueError):  # negative strides, or a pad that it lacks
            return calls
        if is_exact(outputs, expected) and not any(
            np.may_share_memory(y, x) for y in outputs for x in inputs
        ):
            calls.append(call)
    return calls


def measure(drawn: generate.Generated, interface: str, peers: list[str], budget: float) -> Result:
    work, inputs = drawn.work, drawn.inputs()
    expected = numpy_outputs(work, inputs)
    ours = restride_call(work, inputs, interface, drawn.into_out)
    clock = cold_seconds if drawn.cold else seconds
    our_time = clock(ours, budget)
    if not is_exact(ours(), expected):
        raise SystemExit(f"restride's result differs from NumPy's: {work.name}")
    peer_time = min(
        (clock(call, budget) for call in peer_calls(work, inputs, expected, peers)), default=np.nan
    )
    limit = min(clock(move, budget / 4) for move in sequential_moves(work, inputs, expected))
    notes = [drawn.storage] + ["out="] * drawn.into_out + ["cold"] * drawn.cold
    name = f"{work.name} ({', '.join(notes)})"
    return Result(name, sum(y.nbytes for y in expected), limit / our_time, peer_time / our_time)


def report(results: list[Result], worst: int) -> None:
    if counted := [result for result in results if result.nbytes >= COUNTED_BYTES]:
        print("\nfurthest from the limit:", *sorted(counted, key=lambda r: r.share)[:worst], sep="\n")
        above = sum(result.share > 0.35 for result in counted) / len(counted)
        share = geometric_mean(result.share for result in counted)
        print(f"\n{len(counted)} of 100 KB and more: {share:.0%} of the limit, {above:.0%} of them above 35%")
    if raced := sorted((result for result in results if result.lead > 0), key=lambda r: r.lead):
        print("\nsmallest leads:", *raced[: worst // 2], sep="\n")
        lead, slower = geometric_mean(r.lead for r in raced), sum(r.lead < 1 / 1.1 for r in raced)
        print(f"\n{len(raced)} in all: {lead:.2f}x the faster peer, {slower} more than 10% slower than it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=int(time.time()), help="by default, a new one")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--bytes", type=float, nargs=2, default=[1e3, 1e9], metavar=("LEAST", "MOST"))
    parser.add_argument("--permutations", action="store_true", help="only float32 transposes, of MOST bytes")
    parser.add_argument("--interface", default="fuse", choices=["fuse", "plan", "torch"])
    parser.add_argument("--peers", nargs="*", default=["numpy", "torch"], choices=["numpy", "torch"])
    parser.add_argument("--only", default="", help="part of a workload's name")
    parser.add_argument("--budget", type=float, default=0.04, help="seconds for each measurement")
    parser.add_argument("--worst", type=int, default=20, help="how many to list")
    args = parser.parse_args()

    print("seed", args.seed)
    least, most = args.bytes
    source = (
        generate.permutations(args.seed, most)
        if args.permutations
        else generate.mixed(args.seed, least, most)
    )
    chosen = (drawn for drawn in itertools.islice(source, args.count) if args.only in drawn.work.name)
    peers = [name for name in args.peers if contenders.is_installed(name)]
    report([measure(drawn, args.interface, peers, args.budget) for drawn in chosen], args.worst)


if __name__ == "__main__":
    main()
