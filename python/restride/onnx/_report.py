"""A model's schedule as JSON data, from which the summary and the page are made too."""

from __future__ import annotations

from typing import Any

from restride._schedule import Copy, Placement, Schedule, Step
from restride.onnx._importer import Model

#: It changes when a key goes or changes its meaning, and not when one is added.
FORMAT_VERSION = 1

Report = dict[str, Any]


def report(model: Model, schedule: Schedule) -> Report:
    """What `restride plan --json` prints, for a schedule of `model.graph`."""
    return {
        "format_version": FORMAT_VERSION,
        "strides": model.strides,
        "copied_bytes": schedule.copied_bytes,
        "unplanned_bytes": model.unplanned_bytes,
        "arena_bytes": schedule.arena_bytes,
        "peak_live_bytes": schedule.peak_live_bytes,
        "arena_alignment": schedule.arena_alignment,
        "nodes": {
            "kernels": len(model.kernels),
            "moves": len(model.nodes) - len(model.kernels),
            "folded": model.folded_count,
        },
        "unimported": [
            {"node": node.name, "op": node.op, "why": why} for node, why in model.unimported.items()
        ],
        "copies": [
            _copy(copy) for copy in sorted(schedule.copies, key=lambda copy: (copy.once, -copy.bytes))
        ],
        "inputs": list(schedule.inputs),
        "outputs": list(schedule.outputs),
        "tensors": [_tensor(tensor, schedule) for tensor in schedule.tensors],
        "allocations": [allocation._asdict() for allocation in schedule.allocations],
        "setup": [_step(step, model) for step in schedule.setup],
        "steps": [_step(step, model) for step in schedule.steps],
    }


def _copy(copy: Copy) -> Report:
    return {
        "node": copy.tags.get("node", copy.origin),
        "op": copy.tags.get("op", copy.operation),
        "bytes": copy.bytes,
        "reason": copy.reason,
        "explanation": copy.explanation,
        "tensor": copy.tensor,
        "step": copy.step,
        "once": copy.once,
        "is_optional": copy.is_optional,
    }


def _tensor(tensor: Placement, schedule: Schedule) -> Report:
    fields = {
        key: list(value) if isinstance(value, tuple) else value for key, value in tensor._asdict().items()
    }
    del fields["layout"]  # ONNX has only one
    return fields | {
        "memory": None if tensor.allocation is None else schedule.allocations[tensor.allocation].memory
    }


def _step(step: Step, model: Model) -> Report:
    return {
        "name": step.name,
        "op": None if step.kernel is None else model.kernels[step.kernel].op,
        "inputs": list(step.inputs),
        "outputs": list(step.outputs),
        "scratch": step.scratch,
    }
