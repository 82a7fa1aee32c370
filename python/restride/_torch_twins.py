"""Twins: tensors on the meta device, with which PyTorch itself says what a move does to shape and strides.

They check its arguments too, and tell a view from a copy. Here the recorded result takes on what they say.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from restride import _core

META = torch.device("meta")


class NotRecorded(Exception):
    """Leaves a call to PyTorch."""


def require(condition: object) -> None:
    if not condition:
        raise NotRecorded


def lazy_of(tensor: Any) -> Any:
    """The bare lazy value. Operations on it give bare values, which is quicker than disguising each."""
    lazy = tensor._restride_lazy
    require(_core.can_record(lazy))
    return lazy


def twin_of_lazy(lazy: Any) -> Any:
    shape, strides, dtype, _ = _core.geometry(lazy)
    return torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device=META)


def twin_of(tensor: Any) -> Any:
    if tensor._restride_twin is None:
        tensor._restride_twin = twin_of_lazy(tensor._restride_lazy)
    return tensor._restride_twin


def as_copy(result: Any, twin: Any = None, keep_channels_last: bool = False) -> Any:
    """Disguises a new value. With no twin, its strides are those that restride's operation chose."""
    if not isinstance(result, _core.Lazy):  # it had to be evaluated
        return result
    tensor = _core.present(result, None if twin is None else twin.stride(), keep_channels_last)
    tensor._restride_twin = twin
    return tensor


def as_view(base: Any, elements: Any, twin: Any, function: Callable[[Any, Any], Any], argument: Any) -> Any:
    """Disguises a value that is `function(base, argument)` if it has to be real."""
    return as_copy(_core.view_of(base, elements, function, argument), twin)
