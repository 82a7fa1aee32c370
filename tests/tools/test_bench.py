import itertools

import contenders
import generate
import limit
import numpy as np
import overhead
import pytest
import race
import sweep
from measure import is_exact, numpy_outputs, random_inputs, select
from workloads import WORKLOADS

import restride as rs

(TINY_PAD,) = select(WORKLOADS, "tiny_pad")


def test_the_check_sees_bits_types_and_strides():
    x = np.zeros((2, 2), np.float32)
    assert is_exact(x.copy(), [x])
    for wrong in (-x, x.view(np.int32), x.T, x.ravel(), [x, x]):
        assert not is_exact(wrong, [x])


def test_the_race_times_only_right_results():
    def remembering(work, inputs):
        outputs = numpy_outputs(work, inputs)
        return lambda: outputs

    field = {
        "numpy": contenders.numpy,
        "wrong": lambda work, inputs: lambda: inputs,
        "broken": lambda work, inputs: 1 / 0,
        "restride": remembering,
    }
    row = race.race(TINY_PAD, field, budget=0, rounds=1)
    assert row.times.keys() == {"numpy"}
    assert row.failures.keys() == {"wrong", "broken", "restride"}


def test_the_limit_counts_only_the_lines_that_are_read():
    (work,) = select(WORKLOADS, "slice_step_2")  # every other row, and rows are whole lines
    inputs = random_inputs(work)
    assert limit.lines_read(work, inputs) == inputs[0].nbytes // 64 // 2


def test_a_temporary_shows_in_the_peak_memory():
    x = np.ones((4096, 4096), np.uint8)
    y = x.copy()
    assert overhead.peak_growth_kib(lambda: rs.transpose(x, out=y)) < 4096
    assert overhead.peak_growth_kib(lambda: rs.transpose(x, out=x)) > 12 * 1024


def test_a_seed_decides_the_generated_workloads():
    def names(seed):
        return [drawn.work.name for drawn in itertools.islice(generate.mixed(seed, 1e3, 1e9), 50)]

    assert names(1) == names(1)
    assert not set(names(1)) & set(names(2))


def test_generated_workloads_give_numpys_results():
    for drawn in itertools.islice(generate.mixed(0, 1e3, 1e6), 300):
        inputs = drawn.inputs()
        result = sweep.restride_call(drawn.work, inputs, "fuse", drawn.into_out)()
        assert is_exact(result, numpy_outputs(drawn.work, inputs)), drawn.work.name


def test_pytorch_races_most_generated_workloads():
    pytest.importorskip("torch")
    raced = 0
    for drawn in itertools.islice(generate.mixed(0, 1e3, 1e4), 200):
        inputs = drawn.inputs()
        raced += len(sweep.peer_calls(drawn.work, inputs, numpy_outputs(drawn.work, inputs), ["torch"]))
    assert raced > 100
