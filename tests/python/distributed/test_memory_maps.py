"""From one .npy file to another, in a process that is not allowed the memory to hold either."""

import subprocess
import sys

import numpy as np
import pytest
from checks import numbered

# RLIMIT_DATA counts private memory, touched or not, and leaves out shared maps of files.
PROGRAM = r"""
import re, resource, sys
import numpy as np
import restride as rs

move = eval("lambda x: " + sys.argv[1])
rs.set_num_threads(2)
rs.copy(np.zeros(1 << 22, np.uint8))  # starts the pool, whose stacks count
rs.empty_pool()
used = int(re.search(r"VmData:\s*(\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (16 << 20), resource.RLIM_INFINITY))

x = np.load("x.npy", mmap_mode="r")
y = np.lib.format.open_memmap("y.npy", "w+", x.dtype, eval(sys.argv[2]))
rs.fuse(move)(x, out=y)
y.flush()
try:
    np.empty_like(x)
except MemoryError:
    print("bounded")
"""


@pytest.mark.parametrize(
    "move", ["x.T", "np.pad(x, 3, 'reflect')", "np.pad(x, ((0, 8), (0, 0))).reshape(-1, 16, 4100).mT"]
)
def test_anonymous_memory_is_bounded(move, tmp_path):
    x = numbered(6008, 4100)
    np.save(tmp_path / "x.npy", x)
    expected = eval(move)
    command = [sys.executable, "-c", PROGRAM, move, str(expected.shape)]
    child = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (child.stderr, child.stdout) == ("", "bounded\n")
    assert np.array_equal(np.load(tmp_path / "y.npy", mmap_mode="r"), expected)
    for file in tmp_path.iterdir():
        file.unlink()
