"""Runs an imported model through its planned arena, with ONNX Runtime for each kernel node."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
import onnxruntime

import restride as rs
from restride.onnx import Model, Node

Arrays = Mapping[str, np.ndarray]


def session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def ort_kernel(node: Node, model: Model) -> Callable[..., None]:
    """ONNX Runtime reads and writes dense tensors right where the planner put them."""

    def declared(names: tuple[str, ...]) -> list[onnx.ValueInfoProto]:
        return [
            onnx.helper.make_value_info(name, model.tensors[name].to_proto()) for name in dict.fromkeys(names)
        ]

    graph = onnx.helper.make_graph([node.proto], "kernel", declared(node.inputs), declared(node.outputs))
    opsets = [onnx.helper.make_opsetid(*opset) for opset in node.opsets.items()]
    runtime = session(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10))

    def kernel(*arrays: np.ndarray) -> None:
        if model.strides == "compact" and not all(array.flags.c_contiguous for array in arrays):
            raise AssertionError(f"{node} takes dense tensors, but got strides {[a.strides for a in arrays]}")
        dense = [np.require(array, requirements="C") for array in arrays]
        binding = runtime.io_binding()
        for name, array in dict(zip(node.inputs, dense, strict=False)).items():
            binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        first_output = len(node.inputs)
        for name, array in zip(node.outputs, dense[first_output:], strict=True):
            binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        runtime.run_with_iobinding(binding)
        for array, written in zip(arrays[first_output:], dense[first_output:], strict=True):
            if written is not array:
                array[...] = written

    return kernel


def poisoned_runner(schedule: rs.Schedule) -> rs.Runner:
    """Whatever is read before it is written is NaN."""
    memory = np.full(schedule.arena_bytes + schedule.arena_alignment, 0xFF, np.uint8)
    return schedule.runner(memory[-memory.ctypes.data % schedule.arena_alignment :])


def random_inputs(model: Model, seed: int) -> Arrays:
    random = np.random.default_rng(seed)
    types = {name: model.tensors[name] for name in model.inputs}
    return {name: random.standard_normal(known.shape).astype(known.dtype) for name, known in types.items()}


def run_whole(runtime: onnxruntime.InferenceSession, inputs: Arrays) -> dict[str, Any]:
    names = [output.name for output in runtime.get_outputs()]
    return dict(zip(names, runtime.run(names, dict(inputs)), strict=True))
