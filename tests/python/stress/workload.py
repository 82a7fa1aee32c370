"""Each way into the package, as a call that can be repeated under stress."""

import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import restride as rs


def framed(x):
    return np.pad(x.T, 1, "reflect")


def calls(rows):
    """By name, functions that all give `framed(x)`; then that result. From 1,000 rows, the GIL is let go."""
    x = np.arange(rows * 300, dtype=np.float32).reshape(rows, 300)
    expected, fused, plan = framed(x), rs.fuse(framed), rs.plan(framed, x)

    def through_a_graph():
        graph = rs.Graph()
        y = framed(graph.input("x", x.shape, x.dtype))
        graph.output("y", graph.kernel("same", np.positive, [y], rs.Output(y.shape, y.dtype)))
        return graph.plan()

    def filled():
        out = np.empty_like(expected)
        rs.fill(out, expected)
        return out

    schedule = through_a_graph()
    return {
        "eager": lambda: rs.pad(rs.transpose(x), 1, "reflect"),
        "fill": filled,
        "fused": lambda: fused(x),
        "fused around arithmetic": lambda: rs.fuse(lambda x: framed(x[::-1] + 0)[:, ::-1])(x),
        "planned": lambda: plan(x),
        "planned with out": lambda: plan(x, out=np.empty_like(expected)),
        "new plan": lambda: rs.plan(framed, x)(x),
        "pickled plan": lambda: pickle.loads(pickle.dumps(plan))(x),
        "schedule": lambda: schedule.runner().run({"x": x})["y"],
        "new schedule": lambda: through_a_graph().run({"x": x})["y"],
    }, expected


def is_same(result, expected):
    return result.shape == expected.shape and result.tobytes() == expected.tobytes()


def run_alone(code, timeout=300):
    """Runs it in a process of its own, which must end well and without a word on standard error."""
    prelude = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\nfrom workload import *\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(code)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert (result.returncode, result.stderr) == (0, ""), (result.returncode, result.stdout, result.stderr)
    return result.stdout.strip()
