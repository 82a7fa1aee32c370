"""Each contender turns a workload and its inputs into a call that returns dense outputs.

Libraries are imported only when they are raced, so any of them may be missing.
"""

import functools
import importlib.util
from collections.abc import Callable

import numpy as np
from limit import THREADS
from measure import Call, listed, numpy_outputs
from workloads import Array, Workload

# None stands for a workload that the library has no call for.
Contender = Callable[[Workload, list[Array]], Call | None]


def restride(work: Workload, inputs: list[Array]) -> Call:
    import restride as rs

    fn = functools.partial(work.fn, np)
    return functools.partial(rs.plan(fn, *inputs) if work.family == "tiny" else rs.fuse(fn), *inputs)


def numpy(work: Workload, inputs: list[Array]) -> Call:
    return functools.partial(numpy_outputs, work, inputs)


def torch(work: Workload, inputs: list[Array]) -> Call:
    import torch
    from to_torch import to_torch

    return functools.partial(to_torch(work.fn), *map(torch.from_numpy, inputs))


def inductor(work: Workload, inputs: list[Array]) -> Call:
    import torch
    from to_torch import to_torch

    torch.compiler.reset()  # or it would hit its limit on recompiling one function
    compiled = torch.compile(to_torch(work.fn), dynamic=False)
    return functools.partial(compiled, *map(torch.from_numpy, inputs))


def xla(work: Workload, inputs: list[Array]) -> Call:
    import jax

    jax.config.update("jax_enable_x64", True)
    compiled = jax.jit(lambda *x: listed(work.fn(jax.numpy, *x)))
    arrays = [jax.device_put(x) for x in inputs]
    return lambda: jax.block_until_ready(compiled(*arrays))


def onnxruntime(work: Workload, inputs: list[Array]) -> Call:
    import onnxruntime as ort
    from to_onnx import to_onnx

    options = ort.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 4
    session = ort.InferenceSession(to_onnx(work.fn, inputs), options, providers=["CPUExecutionProvider"])
    return functools.partial(session.run, None, {f"x{i}": x for i, x in enumerate(inputs)})


def openvino(work: Workload, inputs: list[Array]) -> Call:
    import openvino as ov
    from to_onnx import to_onnx

    core = ov.Core()
    config = {"INFERENCE_NUM_THREADS": THREADS, "EXECUTION_MODE_HINT": "ACCURACY"}
    model = core.compile_model(core.read_model(to_onnx(work.fn, inputs)), "CPU", config)
    request = model.create_infer_request()
    for i, x in enumerate(inputs):
        request.set_input_tensor(i, ov.Tensor(x, shared_memory=True))
    return lambda: list(request.infer(share_outputs=True).values())


def opencv(work: Workload, inputs: list[Array]) -> Call | None:
    import cv2

    return functools.partial(work.opencv, cv2, *inputs) if work.opencv else None


PEERS: dict[str, Contender] = {
    peer.__name__: peer for peer in (numpy, torch, inductor, xla, onnxruntime, openvino, opencv)
}


def is_installed(name: str) -> bool:
    module = {"inductor": "torch", "xla": "jax", "opencv": "cv2"}.get(name, name)
    return importlib.util.find_spec(module) is not None
