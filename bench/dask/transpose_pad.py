"""Transposes and pads a volume that a local cluster holds in memory, with Dask's own operations and fused."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import restride as rs


def transpose_and_pad(x: Any, mode: str) -> Any:
    return np.pad(x.transpose(2, 0, 1), 8, mode)


def dense(x: Any) -> Any:
    """Dask's transpose gives views, and leaves the move to whatever reads them. This is that move."""
    return x.map_blocks(np.ascontiguousarray)


def seconds_to_hold(client: Client, make: Callable[[], Any]) -> float:
    start = time.perf_counter()
    result = make().persist()
    wait(result)
    seconds = time.perf_counter() - start
    client.cancel(result)
    time.sleep(0.5)  # the workers release it in their own time
    return seconds


def race(client: Client, x: Any, mode: str, repeats: int) -> None:
    contenders = {
        "Dask, left as views": lambda: transpose_and_pad(x, mode),
        "Dask, dense chunks": lambda: dense(transpose_and_pad(x, mode)),
        "restride": lambda: rs.fuse(transpose_and_pad)(x, mode),
    }
    corner = np.s_[:40, -40:, :40]
    np.testing.assert_array_equal(contenders["restride"]()[corner], transpose_and_pad(x, mode)[corner])
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, make in contenders.items():
            times[name].append(seconds_to_hold(client, make))
    for name, seconds in times.items():
        median = statistics.median(seconds)
        ratio = median / statistics.median(times["restride"])
        print(f"{mode:9} {name:20} {median:6.2f} s ({min(seconds):.2f} to {max(seconds):.2f}) {ratio:5.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=[1024, 1024, 768])
    parser.add_argument("--chunk", default="auto", type=lambda text: text if text == "auto" else int(text))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    cluster = LocalCluster(
        n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        random = da.random.default_rng(0)
        x = random.random(options.shape, np.float32, chunks=options.chunk).persist()
        wait(x)
        print(f"{x.nbytes / 1e9:.1f} GB of float32 in {x.npartitions} chunks of {x.chunksize}")
        for mode in "constant", "reflect":
            race(client, x, mode, options.repeats)


if __name__ == "__main__":
    main()
