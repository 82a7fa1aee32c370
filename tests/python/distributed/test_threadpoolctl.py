import subprocess
import sys

import pytest

import restride as rs

threadpoolctl = pytest.importorskip("threadpoolctl")


def test_the_pool_is_listed_once():
    (pool,) = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "restride"]
    assert (pool["num_threads"], pool["version"]) == (rs.info()["threads"], rs.__version__)
    assert pool["filepath"].endswith(rs._core.__file__.rpartition("/")[2])


@pytest.mark.parametrize(("limit", "threads"), [(1, 1), (5, 5), (5000, 1024)])
def test_a_limit_holds_for_its_block(limit, threads):
    before = rs.info()["threads"]
    with threadpoolctl.threadpool_limits(limit, user_api="restride"):
        assert rs.info()["threads"] == threads
    assert rs.info()["threads"] == before


def test_a_limit_on_all_libraries_keeps_a_large_move_on_one_thread():
    program = """
import os, numpy as np, restride as rs, threadpoolctl
x = np.zeros((4096, 4096), np.float32)
rs.set_num_threads(3)
before = len(os.listdir("/proc/self/task"))
with threadpoolctl.threadpool_limits(1):
    rs.transpose(x)
    print(len(os.listdir("/proc/self/task")) - before)
rs.transpose(x)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["0", "2"]


def test_it_is_optional():
    program = "import sys; sys.modules['threadpoolctl'] = None; import restride; print('dask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
