"""Past a limit the refusal is quick, and below it nothing explodes, under a cap on memory and time."""

import os
import subprocess
import sys

import pytest

PRELUDE = """
import resource, sys
import numpy as np, restride as rs

def endless(*shape):
    return np.broadcast_to(0, shape)

def repeated(step, count, x):
    def chain(x):
        for i in range(count):
            x = step(x, i)
        return x
    return np.array_equal(rs.fuse(chain)(x), chain(x))

def nested(depth):
    nest = []
    for _ in range(depth):
        nest = [nest]
    return nest

x = np.arange(12, dtype=np.int32).reshape(3, 4)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for case in sys.argv[1:]:
    try:
        print(eval(case), flush=True)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", flush=True)
"""

REFUSED = {
    "rs.reshape(x[0, :1], [1] * 65)": "ValueError: reshape: rank 65 exceeds the limit of 64",
    "rs.tile(x, 2**58)": "the limit is 2^60 bytes",
    "rs.tile(x, 2**40)": "MemoryError",
    "rs.array_split(x, 2**20 + 1)": "array_split: the number of parts must be 1 to 1048576, not 1048577",
    "rs.split(x, np.arange(2**20))": "split: the number of parts must be 1 to 1048576, not 1048577",
    "rs.split(x, range(10**10))": "indices_or_sections has 10000000000 items, but the limit is 1048576",
    "rs.concatenate(endless(10**10, 1))": "arrays has 10000000000 items, but the limit is 1048576",
    "rs.stack((x,) * (2**20 + 1))": "stack: arrays has 1048577 items, but the limit is 1048576",
    "rs.transpose(x, endless(10**10))": "transpose: axes has 10000000000 items",
    "rs.pad(x, endless(10**10, 2))": "pad: pad_width has 10000000000 items",
    "rs.plan(np.unstack, endless(10**9, 1))": "unstack: the number of parts exceeds the limit of 1048576",
    "rs.plan(np.lib.stride_tricks.sliding_window_view, endless(10**9), 10**8)": "more than 2097152 evenly",
    "rs.rearrange(x, 'a ' * 10**6 + '-> a')": "a pattern of 2000004 bytes exceeds the limit of 4096",
    "rs.fuse(len)(nested(10**5))": "RecursionError",
}
CORRECT = [
    "repeated(lambda x, i: np.pad(x, 2, 'reflect'), 100, x)",
    "repeated(lambda x, i: np.pad(x, 3, 'reflect')[1:-5, 4:-2], 1000, np.tile(x, (10, 10)))",
    "repeated(lambda x, i: np.pad(x, ((0, 0), (10**6, 10**6)), 'symmetric').T, 1, x[:, :2])",
    "repeated(lambda x, i: x.reshape(1009, 1013).T, 150, np.arange(1009 * 1013))",
    "repeated(lambda x, i: x.T, 10**5, x)",
    "repeated(lambda x, i: np.concatenate([x[1:], x[:1]]), 3 * 10**4, x)",
    "repeated(lambda x, i: x.astype('f2' if i % 2 else 'f4'), 10**4, x)",
    "rs.take(x, np.arange(10**7) ** 2 % 11).sum() == (np.arange(10**7) ** 2 % 11).sum()",
]


def outcomes(cases):
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer needs more address space than the cap leaves")
    environment = os.environ | {"RESTRIDE_NUM_THREADS": "2"}
    command = [sys.executable, "-c", PRELUDE, *cases]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (child.returncode, child.stderr) == (0, ""), child.stdout
    return dict(zip(cases, child.stdout.splitlines(), strict=True))


def test_past_a_limit_the_error_names_it():
    assert {case: said for case, said in outcomes(REFUSED).items() if REFUSED[case] not in said} == {}


def test_awkward_chains_stay_cheap():
    assert outcomes(CORRECT) == dict.fromkeys(CORRECT, "True")
