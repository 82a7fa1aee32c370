"""The two ways to run a function as one pass."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from restride import _core

Result = TypeVar("Result")


def fuse(function: Callable[..., Result]) -> _core.Fused[Result]:
    """Makes the moves in `function` run as one pass.

    The function runs on every call, with lazy values in the place of its arrays. Whatever is not a move
    evaluates them and goes on as usual. Results are new arrays, or go into the keyword argument `out`.
    """
    _check_callable(function, "fuse")
    has_own_out = _has_parameter(function, "out")
    fused = _core.make_fused(function, has_own_out)
    functools.update_wrapper(fused, function)
    fused._has_own_out = has_own_out
    return fused


def plan(function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> _core.Plan[Result]:
    """Runs `function` once, and freezes its moves for the shapes, strides and types of these arguments.

    Arguments that are not arrays are frozen too. Anything but a move is an error.
    """
    _check_callable(function, "plan")
    if "out" in kwargs:
        raise TypeError("plan: pass out= when calling the plan, not when making it")
    return _core.make_plan(function, args, kwargs)


def reduce_fused(fused: _core.Fused[Any]) -> str | tuple[Any, ...]:
    """Pickles a decorated function by its name, and any other by what it wraps."""
    name: str = getattr(fused, "__qualname__", "")
    found: object = sys.modules.get(getattr(fused, "__module__", ""))
    for part in name.split("."):
        found = getattr(found, part, None)
    return name if found is fused else (fuse, (fused.__wrapped__,))


def _check_callable(function: object, operation: str) -> None:
    if not callable(function):
        raise TypeError(f"{operation}: function must be callable, not {type(function).__name__}")


def _has_parameter(function: Callable[..., Any], name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False
