"""Runs real networks through their planned arenas, and compares the results.

    cd bench && python -m planner.check [MODEL...] [--strides compact inner any]

Each runs twice in one poisoned arena, on different inputs. The results must equal those of an always-copy
schedule bit for bit, and be close to what ONNX Runtime gives for the whole model.
"""

from pathlib import Path

import numpy as np
import onnx
from planner import models
from planner.ort_kernels import ort_kernel, poisoned_runner, random_inputs, run_whole, session

import restride.onnx

# Of the largest output. For the whole model, ONNX Runtime fuses nodes and picks other algorithms.
TOLERANCE = 1e-4


def check(path: Path, strides: str = "compact") -> float:
    """Raises if a result is wrong. Returns the largest relative difference from ONNX Runtime's."""
    model = restride.onnx.load(path, strides=strides, make_kernel=ort_kernel)
    planned = poisoned_runner(model.graph.plan())
    always_copy = poisoned_runner(model.graph.plan(always_copy=True))
    whole = session(onnx.load(path))
    errors = []
    for seed in range(2):
        inputs = random_inputs(model, seed)
        results, copied, expected = planned.run(inputs), always_copy.run(inputs), run_whole(whole, inputs)
        for name, result in results.items():
            if result.tobytes() != copied[name].tobytes():
                raise AssertionError(f"{path.name}: {name} differs from that of the always-copy run")
            scale = np.abs(expected[name]).max()
            np.testing.assert_allclose(result, expected[name], 0, TOLERANCE * scale, equal_nan=False)
            errors.append(np.abs(result - expected[name]).max() / scale)
    return float(max(errors))


def main() -> None:
    options = models.parse_arguments(__doc__, list(models.EXPORTED))
    for name, path in options.paths.items():
        for strides in options.strides:
            error = check(path, strides)
            print(
                f"{name}, {strides}: equal to the always-copy run, within {error:.1e} of ONNX Runtime",
                flush=True,
            )


if __name__ == "__main__":
    main()
