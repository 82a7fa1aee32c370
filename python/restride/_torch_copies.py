"""PyTorch's functions that return new tensors. What they refuse and restride would take is left to them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from restride import _core
from restride._torch_twins import as_copy, lazy_of, require, twin_of, twin_of_lazy

Function = Callable[..., Any]

_CHANNELS_LAST = (torch.channels_last, torch.channels_last_3d)
_PAD_MODES: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@functools.cache
def _rounds_twice(source: Any, target: Any, is_on_cpu: bool) -> bool:
    """Whether PyTorch casts by way of float32. That depends on its version, so ask with a near tie."""
    if target not in (torch.float16, torch.bfloat16) or source not in (
        torch.float64,
        torch.int32,
        torch.uint32,
    ):
        return False
    require(is_on_cpu)  # asking a GPU would mean waiting for it
    tie = 1 + torch.finfo(target).eps / 2
    probe = torch.tensor(
        tie + 2**-40 if source.is_floating_point else int(tie * 2**30) + 1, dtype=source, device="cpu"
    )
    return bool(probe.to(target) == probe.float().to(target))


def convert(function: Function, tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Any function that changes no more than the type and the strides."""
    lazy, before = lazy_of(tensor), twin_of(tensor)
    twin = function(before, *args, **kwargs)
    if twin is before:
        return tensor
    if _rounds_twice(before.dtype, twin.dtype, _core.geometry(lazy)[-1] < 0):
        lazy = _core.astype(lazy, "float32")
    asks_for_channels_last = kwargs.get("memory_format") in _CHANNELS_LAST
    return as_copy(_core.astype(lazy, str(twin.dtype)), twin, asks_for_channels_last)


def to(_: object, tensor: Any, /, *args: Any, copy: bool = False, **kwargs: Any) -> Any:
    if args and isinstance(args[0], torch.Tensor):
        args = (args[0].device, args[0].dtype, *args[1:])
    device, dtype, _, memory_format = torch._C._nn._parse_to(*args, **kwargs)
    require(device is None or device == tensor.device)
    return convert(torch.Tensor.to, tensor, dtype=dtype, copy=copy, memory_format=memory_format)


def clone(_: object, tensor: Any, *, memory_format: Any = None) -> Any:
    return convert(_cloned, tensor, memory_format=memory_format)


def _cloned(twin: Any, memory_format: Any = None) -> Any:
    """On the meta device, `clone` itself may run Python, and import SymPy."""
    return twin.to(twin.dtype, copy=True, memory_format=memory_format)


def _bare(tensors: Sequence[Any]) -> list[Any]:
    """The inputs of a join, of which some may be real tensors."""
    require(all(isinstance(tensor, torch.Tensor) for tensor in tensors))
    return [getattr(tensor, "_restride_lazy", tensor) for tensor in tensors]


def cat(_: object, tensors: Sequence[Any], dim: int = 0) -> Any:
    return as_copy(_core.concatenate(_bare(tensors), dim.__index__()))


def stack(_: object, tensors: Sequence[Any], dim: int = 0) -> Any:
    inputs = _bare(tensors)
    stacked = _core.stack(inputs, dim)
    # PyTorch stacks by way of `cat`, whose result may be channels-last.
    if dim % stacked.ndim < stacked.ndim - 1:
        if stacked.ndim in (5, 6):
            return as_copy(
                stacked, twin_of_lazy(_core.concatenate(inputs, dim % stacked.ndim)).view(stacked.shape)
            )
    elif stacked.ndim in (4, 5) and not all(tensor.is_contiguous() for tensor in tensors):
        return cat(None, [tensor.unsqueeze(dim) for tensor in tensors], dim)
    return as_copy(stacked)


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def _gathered(args: tuple[Any, ...], keyword: Any) -> list[Any]:
    """Integers that come one by one, in a sequence, or by name."""
    require((keyword is None) == bool(args))
    return _as_list(keyword if not args else args[0] if len(args) == 1 else args)


def flip(_: object, tensor: Any, /, *args: Any, dims: Any = None) -> Any:
    return as_copy(_core.flip(lazy_of(tensor), _gathered(args, dims)), _cloned(twin_of(tensor)))


def roll(_: object, tensor: Any, shifts: Any, dims: Any = ()) -> Any:
    lazy, shifts, dims = lazy_of(tensor), _as_list(shifts), _as_list(dims)
    require(len(shifts) == max(len(dims), 1) and math.prod(lazy.shape))
    rolled = _core.roll(lazy, shifts, dims or None)
    if not dims or lazy.ndim not in (4, 5):
        return as_copy(rolled)
    # PyTorch joins two windows for each axis, and keeps channels-last if it takes both for that.
    twin, channels_last = twin_of(tensor), _CHANNELS_LAST[lazy.ndim - 4]
    for shift, dim in zip(shifts, dims, strict=True):
        windows = twin.tensor_split([-shift % twin.shape[dim]], dim)
        keeps = all(window.to(memory_format=channels_last) is window for window in windows)
        memory_format = channels_last if keeps else torch.contiguous_format
        twin = torch.empty(twin.shape, dtype=twin.dtype, device=twin.device, memory_format=memory_format)
    return as_copy(rolled, twin)


def repeat(_: object, tensor: Any, /, *args: Any, repeats: Any = None) -> Any:
    lazy, counts = lazy_of(tensor), _gathered(args, repeats)
    require(len(counts) >= lazy.ndim)
    return as_copy(_core.tile(lazy, counts))


def tile(_: object, tensor: Any, /, *args: Any, dims: Any = None) -> Any:
    return as_copy(_core.tile(lazy_of(tensor), _gathered(args, dims)))


def repeat_interleave(_: object, tensor: Any, repeats: Any, dim: int | None = None) -> Any:
    if isinstance(repeats, torch.Tensor):
        require(repeats.numel() <= 256 and repeats.dtype in (torch.int32, torch.int64))
        repeats = repeats.tolist()
    else:
        repeats = repeats.__index__()
    return as_copy(_core.repeat(lazy_of(tensor), repeats, dim))


def pad(_: object, tensor: Any, pad: Sequence[int], mode: str = "constant", value: Any = None) -> Any:
    lazy = lazy_of(tensor)
    shape, pairs = lazy.shape, list(zip(pad[::2], pad[1::2], strict=True))
    require(len(pairs) <= len(shape) and not isinstance(value, torch.Tensor))
    widths = [(0, 0)] * (len(shape) - len(pairs)) + [(a.__index__(), b.__index__()) for a, b in pairs[::-1]]
    if mode == "constant":
        return _pad_with_constant(tensor, widths, value)

    require(1 <= len(pairs) <= 3 and 1 <= len(shape) - len(pairs) <= 2 and all(shape) and not value)
    crops = [(min(before, 0), min(after, 0)) for before, after in widths]
    for extent, width, crop in zip(shape, widths, crops, strict=True):
        widest = {"reflect": extent - 1, "circular": extent + sum(crop)}.get(mode, math.inf)
        require(max(width) <= widest and extent + sum(width) > 0)
    if mode == "circular" or not any(map(any, crops)):
        padded = _core.pad(lazy, widths, _PAD_MODES[mode])
    else:  # these pad first and then crop
        grown = _core.pad(
            lazy, [(max(before, 0), max(after, 0)) for before, after in widths], _PAD_MODES[mode]
        )
        padded = _core.pad(grown, crops)
    has_batch = len(shape) - len(pairs) == 2
    return as_copy(padded if has_batch else _core.copy(padded, "C"))


def _pad_with_constant(tensor: Any, widths: list[tuple[int, int]], value: Any) -> Any:
    lazy = lazy_of(tensor)
    if all(before <= 0 and after <= 0 for before, after in widths):  # PyTorch clones the window
        window = tuple(
            slice(-before, n + after) for n, (before, after) in zip(lazy.shape, widths, strict=True)
        )
        return as_copy(_core.pad(lazy, widths), _cloned(twin_of(tensor)[window]))
    if value is None:
        return as_copy(_core.pad(lazy, widths))
    element = torch.full((), float(value), dtype=twin_of(tensor).dtype, device="cpu").item()
    return as_copy(_core.pad(lazy, widths, constant_values=element))


def exchange_depth(operation: Function) -> Function:
    """`pixel_shuffle` or `pixel_unshuffle`, which take any number of batch axes."""

    def move(_: object, tensor: Any, factor: int) -> Any:
        lazy = lazy_of(tensor)
        require(lazy.ndim >= 3)
        if lazy.ndim == 4:
            return as_copy(operation(lazy, factor, "CRD"))
        batch = lazy.shape[:-3]
        images = operation(_core.reshape(lazy, (math.prod(batch), *lazy.shape[-3:])), factor, "CRD")
        return as_copy(_core.reshape(images, (*batch, *images.shape[1:])))

    return move
