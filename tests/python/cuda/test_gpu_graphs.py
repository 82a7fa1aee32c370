"""The graph planner runs on the CPU, and must not follow a GPU's addresses."""

import numpy as np
import pytest
from checks import numbered

import restride as rs

X = numbered(4, 6)


def test_a_graph_refuses_arrays_on_a_gpu(emulated_cupy):
    graph = rs.Graph()
    graph.output("y", np.transpose(graph.input("x", X.shape, X.dtype)))
    schedule, on_gpu = graph.plan(), emulated_cupy.put(X)
    graph.output("z", graph.constant("c", on_gpu))
    for call in (
        graph.plan,
        lambda: schedule.run({"x": on_gpu}),
        lambda: schedule.run({"x": X}, {"y": emulated_cupy.put(X.T)}),
        lambda: schedule.runner(on_gpu),
    ):
        with pytest.raises(ValueError, match="on cuda:0, but graphs run on the CPU"):
            call()
