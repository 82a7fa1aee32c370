#!/usr/bin/env python3
"""Times a few moves on 1, 2, 4 and more threads, beside a copy by NumPy on as many."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from measure import is_exact, numpy_outputs, random_inputs, seconds, select
from workloads import WORKLOADS, Array

import restride as rs

NAMES = ["reverse_6d", "transpose_4096", "pad_reflect", "hwc_to_chw", "letterbox"]
BUDGET = 0.1


def copy_in_parts(pool: ThreadPoolExecutor, count: int, target: Array, source: Array) -> None:
    list(pool.map(np.copyto, np.array_split(target, count), np.array_split(source, count)))


def main() -> None:
    counts = [1 << power for power in range(rs.info()["threads"].bit_length())]
    print(f"{'GB/s written, by threads':26}", *(f"{count:6}" for count in counts))
    for name in NAMES:
        work = select(WORKLOADS, name)[0]
        inputs = random_inputs(work)
        expected = numpy_outputs(work, inputs)
        call = functools.partial(rs.fuse(functools.partial(work.fn, np)), *inputs)
        rates = []
        for count in counts:
            rs.set_num_threads(count)
            if not is_exact(call(), expected):
                raise SystemExit(f"restride's result differs from NumPy's: {name}")
            rates.append(expected[0].nbytes / seconds(call, BUDGET) / 1e9)
        print(f"{name:18}{expected[0].nbytes / 1e6:5.0f} MB", *(f"{rate:6.1f}" for rate in rates))

    source, target = np.ones((2, 200_000_000), np.uint8)
    with ThreadPoolExecutor(counts[-1]) as pool:
        times = [seconds(functools.partial(copy_in_parts, pool, n, target, source), BUDGET) for n in counts]
    print(f"{'a copy':18}{source.nbytes / 1e6:5.0f} MB", *(f"{source.nbytes / t / 1e9:6.1f}" for t in times))


if __name__ == "__main__":
    main()
