"""Calls inside `torch.compile`.

An operation becomes a custom operator. A fused function is traced as it is, so that the compiler sees its
moves together with the arithmetic around them.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils import _pytree
from torch.utils._python_dispatch import _disable_current_modes

from restride import _core


def _to_json(value: Any) -> Any:
    if isinstance(value, torch.SymInt | torch.SymFloat):  # the graph is then specialised for its value
        return int(value) if isinstance(value, torch.SymInt) else float(value)
    if isinstance(value, complex):
        return {"real": value.real, "imag": value.imag}
    if isinstance(value, range):
        return list(value)
    if isinstance(value, torch.Tensor):
        raise TypeError(
            "inside torch.compile, only the first argument of restride's operations may hold tensors"
        )
    return value.__name__ if isinstance(value, type) else str(value)  # an element type


def _from_json(fields: dict[str, Any]) -> Any:
    if fields.keys() == {"real", "imag"}:
        return complex(fields["real"], fields["imag"])
    return {int(key) if key.lstrip("-").isdigit() else key: value for key, value in fields.items()}


def _as_function(description: str) -> Callable[[Sequence[Any]], list[Any]]:
    name, takes_list, args, kwargs = json.loads(description, object_hook=_from_json)
    operation = getattr(_core, name)

    def function(tensors: Sequence[Any]) -> list[Any]:
        results = operation(tensors if takes_list else tensors[0], *args, **kwargs)
        return results if isinstance(results, list) else [results]

    return function


@torch.library.custom_op("restride::move", mutates_args=())  # type: ignore[untyped-decorator]
def _move(description: str, tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    return _as_function(description)(tensors)


@_move.register_fake  # type: ignore[untyped-decorator]
def _describe_results(description: str, tensors: list[Any]) -> list[Any]:
    geometries = [([int(n) for n in x.shape], [int(n) for n in x.stride()], x.dtype) for x in tensors]
    with _disable_current_modes():
        blanks = [torch.empty_strided(shape, strides, dtype=dtype) for shape, strides, dtype in geometries]
        results = _as_function(description)(blanks)
        if not all(isinstance(y, torch.Tensor) for y in results):
            raise TypeError("inside torch.compile, a result cannot be a restride.Tensor")
        found = [(y.shape, y.stride(), y.dtype) for y in results]
    return [tensors[0].new_empty_strided(shape, strides, dtype=dtype) for shape, strides, dtype in found]


def _blanks(inputs: str, make: Callable[..., Any]) -> list[Any]:
    """Tensors of one element that have the shapes and types of the inputs."""
    return [make((), dtype=getattr(torch, dtype)).expand(shape) for shape, dtype, _ in json.loads(inputs)]


def _wanted(inputs: str, items: Sequence[Any]) -> list[Any]:
    return [item for item, (_, _, is_wanted) in zip(items, json.loads(inputs), strict=True) if is_wanted]


@torch.library.custom_op("restride::move_backward", mutates_args=())  # type: ignore[untyped-decorator]
def _move_backward(description: str, inputs: str, gradients: list[torch.Tensor]) -> list[torch.Tensor]:
    function, blanks = _as_function(description), _blanks(inputs, gradients[0].new_empty)
    record = _core.make_fused(lambda xs: _core.chain_between(_wanted(inputs, xs), function(xs)), False)
    found = record(blanks).pull_back(tuple(gradients))
    return [
        x.new_zeros(x.shape) if gradient is None else gradient
        for x, gradient in zip(_wanted(inputs, blanks), found, strict=True)
    ]


@_move_backward.register_fake  # type: ignore[untyped-decorator]
def _describe_gradients(description: str, inputs: str, gradients: list[Any]) -> list[Any]:
    return [x.new_empty(x.shape) for x in _wanted(inputs, _blanks(inputs, gradients[0].new_empty))]


def _save_call(ctx: Any, inputs: tuple[str, list[Any]], output: object) -> None:
    ctx.description, tensors = inputs
    ctx.inputs = [
        ([int(n) for n in x.shape], str(x.dtype).removeprefix("torch."), x.requires_grad) for x in tensors
    ]


def _backward(ctx: Any, gradients: list[Any]) -> tuple[None, list[Any]]:
    found = iter(_move_backward(ctx.description, json.dumps(ctx.inputs), gradients))
    return None, [next(found) if is_wanted else None for _, _, is_wanted in ctx.inputs]


_move.register_autograd(_backward, setup_context=_save_call)


def _store(result: Any, out: Any, operation: str) -> Any:
    if out is None:
        return result
    if isinstance(result, dict):
        return {key: _store(part, out[key], operation) for key, part in result.items()}
    if isinstance(result, list | tuple):
        parts = [_store(part, target, operation) for part, target in zip(result, out, strict=True)]
        return parts if isinstance(result, list) else tuple(parts)
    if out.shape != result.shape:
        raise ValueError(
            f"{operation}: out has shape {tuple(out.shape)}, but the result has {tuple(result.shape)}"
        )
    if out.dtype != result.dtype:
        raise TypeError(f"{operation}: out has type {out.dtype}, but the result has {result.dtype}")
    return out.copy_(result)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def call_operation(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    bound = inspect.signature(getattr(_core, name)).bind(*args, **kwargs)
    out = bound.arguments.pop("out", None)
    if name == "fill":
        values = torch.as_tensor(bound.arguments["values"], dtype=out.dtype, device=out.device)
        options = {"axis": bound.arguments.get("axis") if values.ndim else None, "out": out}
        return call_operation("broadcast_to", (values, tuple(out.shape)), options)
    first, *rest = bound.args
    takes_list = isinstance(first, list | tuple)
    description = json.dumps([name, takes_list, rest, bound.kwargs], default=_to_json)
    results = _move(description, list(first) if takes_list else [first])
    return _store(results if name.endswith("split") else results[0], out, name)


def _is_channels_last(value: Any) -> bool:
    if not isinstance(value, torch.Tensor) or value.ndim not in (4, 5) or value.is_contiguous():
        return False
    return bool(
        value.is_contiguous(memory_format=torch.channels_last if value.ndim == 4 else torch.channels_last_3d)
    )


def inline_fused(fused: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    out = None if fused._has_own_out else kwargs.pop("out", None)
    keeps_channels_last = any(_is_channels_last(leaf) for leaf in _pytree.tree_leaves((args, kwargs)))

    def fresh(result: Any) -> Any:  # the compiler drops the copies that are not needed
        if not isinstance(result, torch.Tensor):
            return result
        if keeps_channels_last and _is_channels_last(result.clone()):
            return result.clone()
        return result.clone(memory_format=torch.contiguous_format)

    return _store(_pytree.tree_map(fresh, fused.__wrapped__(*args, **kwargs)), out, "fuse")
