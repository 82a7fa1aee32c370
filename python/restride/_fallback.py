"""Calls that are not recorded: their lazy values are evaluated, and the framework goes on.

The less a call can do to an array, the less has to be evaluated first. What is not known here to only read
its arrays, or to only write them at once, is assumed to keep them and write them at any time.
"""

from __future__ import annotations

import opcode
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from restride import _core

Args = tuple[Any, ...]
Kwargs = dict[str, Any]

# How many leading arguments a function or method only reads, with no view of them in its result.
_READ_ARGUMENTS = {
    **dict.fromkeys(
        """all any amax amin argmax argmin argsort argwhere average bincount concatenate copy
        count_nonzero cumprod cumsum dstack fftshift flatnonzero flatten histogram hstack
        ifftshift item max mean min nanmax nanmean nanmin nansum nonzero norm pad prod ptp
        repeat roll stack std sum tile tobytes tofile tolist trace unique var vstack""".split(),
        1,
    ),
    **dict.fromkeys(
        "allclose append array_equal dot isclose outer searchsorted take tensordot".split(),
        2,
    ),
    **dict.fromkeys(("clip", "where"), 3),
}

# These look only at the shape, type and order of their first argument.
_SHAPE_FUNCTIONS = frozenset(
    "empty_like full_like iscomplexobj isrealobj ndim ones_like result_type shape size zeros_like".split()
)


def _unwrap_arguments(name: str, purpose: str, args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
    count = (
        1 if name == "astype" and len(args) <= 2 and "copy" not in kwargs else _READ_ARGUMENTS.get(name, 0)
    )
    rest, kwargs = _core.expose((args[count:], kwargs), purpose)
    return (*_core.read(args[:count], purpose), *rest), kwargs


def _model_for(name: str, args: Args, kwargs: Kwargs) -> Any:
    """An array in next to no memory, which one of those functions cannot tell from its first argument."""
    lazy = args[0]
    if not name.endswith("_like"):
        return np.broadcast_to(np.empty((), lazy.dtype), lazy.shape)
    if _core.is_proxy(lazy) or any(
        isinstance(arg, str) and arg in ("A", "a") for arg in (*args, *kwargs.values())
    ):
        return _core.read(lazy, f"numpy.{name} with order='A'")
    shape, strides, *_ = _core.geometry(lazy)
    levels = sorted(set(map(abs, strides)))
    ranks = [levels.index(abs(stride)) for stride in strides]
    memory = np.empty(lazy.itemsize + sum(map(operator.mul, shape, ranks)), np.uint8)
    return np.ndarray(shape, lazy.dtype, memory, strides=ranks)


def call_function(function: Callable[..., Any], args: Args, kwargs: Kwargs) -> Any:
    """For `__array_function__`."""
    module = getattr(function, "__module__", None) or ""
    name = getattr(function, "__name__", repr(function))
    known_name = name if module in ("numpy", "numpy.fft", "numpy.linalg") else ""
    if known_name in _SHAPE_FUNCTIONS and args and isinstance(args[0], _core.LazyNumPyArray):
        return function(_model_for(known_name, args, kwargs), *args[1:], **kwargs)

    real_args, real_kwargs = _unwrap_arguments(known_name, f"{module}.{name}", args, kwargs)
    if real_kwargs is kwargs and all(real is given for real, given in zip(real_args, args, strict=True)):
        # The lazy values are in a container of another sort. Dispatching again would never end.
        function = getattr(function, "_implementation", function)
    return function(*real_args, **real_kwargs)


def call_method(lazy: _core.Lazy, name: str, args: Args, kwargs: Kwargs) -> Any:
    known_name = name if isinstance(lazy, _core.LazyNumPyArray) else ""
    (array, *rest), kwargs = _unwrap_arguments(known_name, f"the method {name}", (lazy, *args), kwargs)
    return getattr(array, name)(*rest, **kwargs)


def call_ufunc(lazy: _core.Lazy, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """For `__array_ufunc__`."""
    purpose = f"numpy.{ufunc.__name__}"
    outs = kwargs.pop("out", ())
    real_outs = _core.write(outs, purpose)
    if method == "at":
        _core.write(inputs[0], purpose)
    inputs, kwargs = _core.read((inputs, kwargs), purpose)
    result = getattr(ufunc, method)(*inputs, **kwargs, **({"out": real_outs} if outs else {}))

    def as_given(array: Any) -> Any:
        return next((given for given, real in zip(outs, real_outs, strict=True) if real is array), array)

    return tuple(map(as_given, result)) if isinstance(result, tuple) else as_given(result)


def get_item(lazy: _core.LazyArray, key: Any) -> Any:
    purpose = "indexing by values"
    key = _core.read(key, purpose)
    item = _core.read(lazy, purpose)[key]
    if isinstance(lazy, _core.LazyNumPyArray) and not _is_view(item, _core.read(lazy, purpose)):
        return item
    return _core.expose(lazy, purpose)[key]


def _is_view(item: Any, array: np.ndarray[Any, Any]) -> bool:
    # A structured scalar is a view too.
    return isinstance(item, np.void) or (isinstance(item, np.ndarray) and np.may_share_memory(item, array))


def set_item(lazy: _core.LazyArray, key: Any, value: Any) -> None:
    purpose = "assignment to elements"
    if isinstance(key, int) and isinstance(lazy, _core.LazyNumPyArray):
        _refuse_shuffle(lazy, value, purpose)
    key, value = _core.read((key, value), purpose)
    _core.update(lazy, purpose)[key] = value


def _refuse_shuffle(lazy: _core.LazyArray, row: Any, purpose: str) -> None:
    """NumPy's `shuffle` takes a lazy value for a list, and would lose rows as it swaps their views.

    It has no hook, but it is the rare caller that assigns one row to another with no assignment statement.
    """
    if not isinstance(row, _core.Lazy | np.void):
        return
    caller = sys._getframe(1).f_back
    if caller is None or not opcode.opname[caller.f_code.co_code[caller.f_lasti]].startswith(
        ("CALL", "PRECALL")
    ):
        return
    array = _core.write(lazy, purpose)
    if _is_view(_core.read(row, purpose), array):
        raise TypeError(
            "fuse: compiled code, such as NumPy's shuffle, is assigning one row of a lazy value to another,"
            " which could lose rows; pass it np.asarray(y)"
        )


def to_ndarray(lazy: _core.Lazy, dtype: Any = None, copy: bool | None = None) -> Any:
    """For `__array__`."""
    return np.array((_core.read if copy else _core.expose)(lazy, CONVERSION), dtype, copy=copy)


CONVERSION = (
    "np.array, np.asarray or np.ascontiguousarray, which NumPy does not dispatch"
    " (use restride.copy for one array, and np.stack for a list)"
)
