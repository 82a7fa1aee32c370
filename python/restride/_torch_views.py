"""PyTorch's functions that return views, or copies only where they must."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from restride import _core
from restride._torch_twins import META, as_copy, as_view, lazy_of, require, twin_of

Function = Callable[..., Any]


def reshape(function: Function, tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Any function that keeps the elements in their order."""
    lazy, before = lazy_of(tensor), twin_of(tensor)
    twin = function(before, *args, **kwargs)
    if twin is before:
        return tensor
    require(twin.dtype == before.dtype)  # `view` takes types too
    elements = _core.reshape(lazy, twin.shape)
    if torch._C._is_alias_of(twin, before):
        return as_view(lazy, elements, twin, torch.Tensor.reshape, twin.shape)
    return as_copy(elements, twin)


def expand(function: Function, tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    lazy, twin = lazy_of(tensor), function(twin_of(tensor), *args, **kwargs)
    return as_view(lazy, _core.broadcast_to(lazy, twin.shape), twin, torch.Tensor.expand, twin.shape)


def like_other(move: Function, function: Function) -> Function:
    """For `view_as` and its siblings, which need only the shape of the other tensor."""
    return lambda _, tensor, other: move(function, tensor, other.shape)


@functools.cache
def _numbered_axes(rank: int) -> Any:
    """A tensor whose strides are the numbers of its axes."""
    with torch.inference_mode(False):
        return torch.empty_strided((1,) * rank, tuple(range(rank)), device=META)


def permute(function: Function, tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Any function that reorders axes."""
    lazy = lazy_of(tensor)
    axes = function(_numbered_axes(lazy.ndim), *args, **kwargs).stride()
    return as_view(
        lazy, _core.transpose(lazy, axes), twin_of(tensor).permute(axes), torch.Tensor.permute, axes
    )


def _is_basic(item: Any) -> bool:
    if type(item) is slice:
        return not any(isinstance(bound, torch.Tensor) for bound in (item.start, item.stop, item.step))
    return type(item) is int or item is None or item is ...


def _to_constant(item: Any) -> Any:
    """Reads the integers that come as tensors without axes, as random offsets do."""
    if type(item) is slice:
        return slice(
            *(bound if bound is None else bound.__index__() for bound in (item.start, item.stop, item.step))
        )
    if isinstance(item, torch.Tensor):
        require(item.ndim == 0 and item.dtype in (torch.int32, torch.int64))
        return int(item)
    return item if isinstance(item, bool | list) or not hasattr(item, "__index__") else item.__index__()


def index(_: object, tensor: Any, key: Any) -> Any:
    lazy = lazy_of(tensor)
    items = key if type(key) is tuple else (key,)
    if not all(map(_is_basic, items)):
        require(all(getattr(item, "ndim", 0) == 0 for item in items))
        items = tuple(map(_to_constant, items))
        if not all(map(_is_basic, items)):
            return _index_with_list(tensor, items)
    twin = twin_of(tensor)[items]
    return as_copy(lazy[items], twin)


def _index_with_list(tensor: Any, items: tuple[Any, ...]) -> Any:
    """One list of integers, as in `image[:, [2, 1, 0]]`."""
    (place,) = (i for i, item in enumerate(items) if not _is_basic(item))
    indices, before, after = items[place], items[:place], items[place + 1 :]
    require(type(indices) is list and 0 < len(indices) <= 256 and all(type(i) is int for i in indices))
    selected = index(None, tensor, (*before, slice(None), *after))
    if ... in before:
        axis = selected.ndim - 1 - sum(type(item) is not int for item in after)
    else:
        axis = sum(type(item) is not int for item in before)
    elements = _core.take(lazy_of(selected), indices, axis)

    # The meta device gets these strides wrong, so ask the CPU about a small tensor in the same order.
    view = twin_of(selected)
    ranks = [sorted({0, *view.stride()}).index(stride) for stride in view.stride()]
    small = torch.empty_strided([min(n, 2) for n in view.shape], ranks, dtype=torch.uint8, device="cpu")
    strides = small[(*[slice(None)] * axis, [0] * min(len(indices), 2))].stride()
    order = sorted(range(view.ndim), key=lambda i: -strides[i])
    return as_copy(elements, torch.empty_permuted(elements.shape, order, dtype=view.dtype, device=META))


def _along(tensor: Any, dim: int, item: Any, twin: Any) -> Any:
    lazy = lazy_of(tensor)
    return as_copy(lazy[(*[slice(None)] * (dim % lazy.ndim), item)], twin)


def narrow(_: object, tensor: Any, dim: int, start: int, length: int) -> Any:
    before = twin_of(tensor)
    twin = before.narrow(dim, start, length)
    start = int(start) + (before.shape[dim] if start < 0 else 0)
    return _along(tensor, dim, slice(start, start + length), twin)


def select(_: object, tensor: Any, dim: int, index: int) -> Any:
    return _along(tensor, dim, int(index), twin_of(tensor).select(dim, index))


def unbind(_: object, tensor: Any, dim: int = 0) -> tuple[Any, ...]:
    return tuple(_along(tensor, dim, i, twin) for i, twin in enumerate(twin_of(tensor).unbind(dim)))


def split(function: Function, tensor: Any, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    """Any function that cuts one axis into consecutive parts."""
    dim = args[1] if len(args) > 1 else kwargs.get("dim", 0)
    require("axis" not in kwargs)
    parts, start = [], 0
    for twin in function(twin_of(tensor), *args, **kwargs):
        parts.append(_along(tensor, dim, slice(start, start := start + twin.shape[dim]), twin))
    return tuple(parts)
