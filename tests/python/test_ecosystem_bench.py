"""The ordinary code whose speed the docs quote fuses whole, and its benchmark checks what it times."""

import random
from pathlib import Path

import numpy as np
import pytest
from checks import count_passes

import restride as rs

torch = pytest.importorskip("torch")


@pytest.fixture
def decorator(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench" / "ecosystem")
    return __import__("decorator_speed")


@pytest.mark.parametrize(("case", "passes"), list(enumerate([1, 1, 2, 1])))
def test_each_direction_is_one_pass(decorator, case, passes):
    function, make_runner = list(decorator.CASES.values())[case]
    runner = make_runner(16)
    torch.testing.assert_close(runner(rs.fuse(function))(), runner(function)(), rtol=0, atol=0)
    assert count_passes(runner(rs.fuse(function))) == passes


def test_a_wrong_result_is_not_timed(decorator, monkeypatch):
    cases = {"noise": (lambda: np.array([random.random()]), lambda scale: lambda function: function)}
    monkeypatch.setattr(decorator, "CASES", cases)
    with pytest.raises(AssertionError, match="not equal"):
        decorator.report_ordinary_code(rounds=1, scale=16)
