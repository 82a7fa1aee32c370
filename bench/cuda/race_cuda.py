#!/usr/bin/env python3
"""The race on a CUDA GPU. The limit is a device-to-device copy of as many bytes.

It needs PyTorch; CuPy and JAX take part if they are installed. A wrong result of ours makes it fail.
"""

import argparse
import dataclasses
import functools
import importlib.util
import json
import os
import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX leaves the others no memory

import contenders
from measure import Call, batch_seconds, is_exact, listed, numpy_outputs, random_inputs, select
from race import OURS, Row, summary
from to_torch import to_torch
from workloads import Array, Workload
from workloads_cuda import WORKLOADS

import restride as rs


def on_device(inputs: list[Array], device: str) -> list[torch.Tensor]:
    return [torch.from_numpy(x).to(device) for x in inputs]


def eager(work: Workload, tensors: list[torch.Tensor]) -> Call:
    return functools.partial(to_torch(work.fn), *tensors)


def inductor(work: Workload, tensors: list[torch.Tensor]) -> Call:
    torch.compiler.reset()
    return functools.partial(torch.compile(to_torch(work.fn), dynamic=False), *tensors)


def cupy(work: Workload, tensors: list[torch.Tensor]) -> Call:
    import cupy as cp

    arrays = [cp.from_dlpack(x) for x in tensors]
    return lambda: [cp.ascontiguousarray(y) for y in listed(work.fn(cp, *arrays))]


def xla(work: Workload, tensors: list[torch.Tensor]) -> Call:
    import jax

    compiled = jax.jit(lambda *x: listed(work.fn(jax.numpy, *x)))
    return functools.partial(compiled, *map(jax.dlpack.from_dlpack, tensors))


FIELD = {"torch": eager, "inductor": inductor, "cupy": cupy, "xla": xla, OURS: contenders.restride}
MODULES = {"inductor": "triton", "xla": "jax"}


def wait_for(result: Array) -> Array:
    for y in listed(result):
        if hasattr(y, "block_until_ready"):
            y.block_until_ready()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return result


def queued_seconds(call: Call, repeats: int = 40) -> float:
    """The time of a call while the queue is kept full: the best of three batches."""
    batches = []
    for _ in range(3):
        wait_for(call())
        start = time.perf_counter()
        for _ in range(repeats):
            result = call()
        wait_for(result)
        batches.append((time.perf_counter() - start) / repeats)
    return min(batches)


def copy_seconds(inputs: list[torch.Tensor], outputs: list[Array]) -> float:
    """The time of a copy that reads and writes as many bytes as a move must."""
    written = sum(y.nbytes for y in outputs)
    read = min(sum(x.nbytes for x in inputs), written)
    source = torch.randint(0, 127, ((read + written) // 2,), dtype=torch.uint8, device=inputs[0].device)
    return queued_seconds(functools.partial(torch.empty_like(source).copy_, source))


def race(work: Workload, field: dict[str, contenders.Contender], device: str = "cuda") -> Row:
    row = Row(work.name, work.family)
    inputs = random_inputs(work)
    expected = numpy_outputs(work, inputs)
    tensors = on_device(inputs, device)
    for name, prepare in field.items():
        try:
            call = prepare(work, tensors)
            if is_exact([torch.from_dlpack(y).cpu() for y in listed(wait_for(call()))], expected):
                row.times[name] = queued_seconds(call)
            else:
                row.failures[name] = "wrong result"
        except Exception as error:  # the others may still run
            row.failures[name] = f"{type(error).__name__}: {error}"[:100]

    row.limit = copy_seconds(tensors, expected)
    return row


def host_time(device: str = "cuda") -> str:
    """Batches are short enough that the queue never fills, so no call waits for the GPU."""
    parts = [torch.ones(8, 16, device=device) for _ in range(3)]
    plan = rs.plan(lambda *x: rs.concatenate(x, 1), *parts)

    def microseconds(call: Call) -> float:
        return 1e6 * min(wait_for(batch_seconds(call, 200)) for _ in range(20))

    ours, theirs = microseconds(lambda: plan(*parts)), microseconds(lambda: torch.cat(parts, 1))
    return f"host time of a small concatenate: planned {ours:.1f} us, torch.cat {theirs:.1f} us"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the family or part of the name of the workloads to run")
    parser.add_argument("--json", type=Path, help="where to write every time")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch sees no GPU")

    field = {name: FIELD[name] for name in FIELD if importlib.util.find_spec(MODULES.get(name, name))}
    print(torch.cuda.get_device_name(), "| contenders:", *field)
    rows = []
    for work in select(WORKLOADS, args.only):
        rows.append(race(work, field))
        print(rows[-1], flush=True)
    print(summary("all", rows), host_time(), sep="\n")
    if args.json:
        args.json.write_text(json.dumps(list(map(dataclasses.asdict, rows)), indent=1))
    if any(OURS in row.failures for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
