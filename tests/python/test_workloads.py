import functools

import numpy as np
import pytest
from checks import assert_one_pass
from workloads import WORKLOADS


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_published_workload_is_exact_and_one_pass(workload):
    rng = np.random.default_rng(0)
    size = np.dtype(workload.dtype).itemsize
    inputs = [rng.integers(0, 256**size, shape, f"u{size}").view(workload.dtype) for shape in workload.shapes]
    assert_one_pass(functools.partial(workload.fn, np), *inputs)
