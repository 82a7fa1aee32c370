"""What a fused function sees in the place of a tensor."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

import torch

from restride import _core, _fallback
from restride._torch_moves import RECORDERS

Function = Callable[..., Any]

_make_without_storage = torch.Tensor._make_wrapper_subclass
_refuse_data_pointer = torch._C._set_throw_on_mutable_data_ptr

# What a tensor without elements can answer.
_METADATA = frozenset(
    [
        getattr(torch.Tensor, name).__get__
        for name in """shape ndim dtype itemsize device layout is_cpu is_cuda is_meta is_mkldnn is_nested
        is_quantized is_sparse""".split()
    ]
    + [
        getattr(torch.Tensor, name)
        for name in """size dim ndimension numel nelement element_size is_floating_point is_complex
        is_contiguous stride __len__""".split()
    ]
    + [torch.numel, torch.is_floating_point, torch.is_complex]
)
_REQUIRES_GRAD = torch.Tensor.requires_grad.__get__

# These only read their tensors and return no view, so recording goes on after them.
_READERS = frozenset(
    getattr(owner, name)
    for owner in (torch, torch.Tensor)
    for name in """abs add all amax amin any argmax argmin clamp div eq equal exp ge gt item le log lt
    matmul max mean min mul ne neg norm pow sqrt std sub sum tolist var where __bool__ __eq__ __float__
    __index__ __int__ __pow__ __rdiv__ __rsub__ __rtruediv__""".split()
    if hasattr(owner, name)
)

# These look at the gradient of a tensor itself: the one at the given position, or those in it.
_GRADIENT_WATCHERS = {torch.Tensor.register_hook: 0, torch.Tensor.retain_grad: 0, torch.autograd.grad: 1}


@functools.cache
def device_numbered(number: int) -> Any:
    return torch.device("cpu") if number < 0 else torch.device("cuda", number)


# The disguises that might get a gradient. A `WeakSet` costs several times as much.
_alive: set[weakref.ref[DisguisedTensor]] = set()


class DisguisedTensor(torch.Tensor):  # type: ignore[misc]
    """A lazy value as a real tensor without storage.

    PyTorch's C++ trusts `isinstance`, so an object that only claimed to be a tensor would crash it.
    """

    __slots__ = ("_restride_lazy", "_restride_reference", "_restride_twin")
    _restride_lazy: _core.LazyArray
    #: Its entry in `_alive`, or None.
    _restride_reference: Any
    #: A tensor on the meta device with the same shape and strides, once one has been made.
    _restride_twin: Any

    __hash__ = object.__hash__  # by identity as for any tensor, but with no Python code

    @classmethod
    def __torch_function__(cls, function: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if (record := RECORDERS.get(function)) is not None:
            try:
                return record(args, kwargs)
            except Exception:  # PyTorch either copes, or raises just what it would without `fuse`
                pass
        elif _is_known_without_data(function, args):
            with torch._C.DisableTorchFunctionSubclass():
                return function(*args, **kwargs)
        elif function in _READERS and "out" not in kwargs:
            args, kwargs = _core.read((args, kwargs), _describe(function))
            return function(*args, **kwargs)
        elif function in _GRADIENT_WATCHERS:
            _check_watchable(function, args[_GRADIENT_WATCHERS[function]])
        return _call_evaluated(function, args, kwargs)

    @classmethod
    def __torch_dispatch__(cls, function: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = _core.expose((args, kwargs or {}), _describe(function))
        return function(*args, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self._restride_lazy.__array_function__(function, types, args, kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return _fallback.to_ndarray(self._restride_lazy, dtype, copy)

    def __repr__(self) -> str:
        return repr(self._restride_lazy)


@functools.cache
def _describe_type(name: str) -> tuple[Any, bool]:
    """The type, and whether it can have a gradient."""
    dtype = getattr(torch, name)
    return dtype, dtype.is_floating_point or dtype.is_complex


def disguise(lazy: Any, geometry: _core._Geometry) -> Any:
    shape, strides, type_name, device = geometry
    dtype, is_differentiable = _describe_type(type_name)
    tensor = _make_without_storage(
        DisguisedTensor, shape, strides, None, None, dtype, torch.strided, device_numbered(device)
    )
    _refuse_data_pointer(tensor)  # for C++ that goes straight for the memory
    tensor._restride_lazy = lazy
    tensor._restride_twin = None
    tensor._restride_reference = None
    if is_differentiable and torch.is_grad_enabled():
        tensor._restride_reference = weakref.ref(tensor, _alive.discard)
        _alive.add(tensor._restride_reference)
    return tensor


def vacate(tensor: Any) -> bool:
    is_watched = weakref.getweakrefcount(tensor) > (tensor._restride_reference is not None)
    if is_watched or tensor.__dict__ or tensor._use_count() > 1:
        return False
    tensor._restride_lazy = None
    return True


def _describe(function: Function) -> str:
    named = function.__self__ if getattr(function, "__name__", "") == "__get__" else function  # type: ignore[attr-defined]
    return f"PyTorch's {getattr(named, '__name__', named)}"


def _is_known_without_data(function: Function, args: Any) -> bool:
    if function == _REQUIRES_GRAD:  # under `no_grad`, a disguise is not in the graph
        return _core.can_record(args[0]) and (torch.is_grad_enabled() or _core.is_planned(args[0]))
    return function in _METADATA and bool(args) and not _core.is_proxy(args[0])


def _check_watchable(function: Function, watched: Any) -> None:
    for tensor in watched if isinstance(watched, list | tuple) else [watched]:
        if type(tensor) is DisguisedTensor and _core.is_bypassed(tensor):
            raise RuntimeError(
                f"fuse: {_describe(function)} would miss the gradient of moves that were fused past"
                " this tensor; call retain_grad() on it before they use it"
            )


def _call_evaluated(function: Function, args: Any, kwargs: Any) -> Any:
    real_args, real_kwargs = _core.expose((args, kwargs), _describe(function))
    if not args or type(args[0]) is not DisguisedTensor:
        return function(*real_args, **real_kwargs)
    given, real = args[0], real_args[0]
    history = real.grad_fn, real.requires_grad
    result = function(*real_args, **real_kwargs)
    if real.grad_fn is history[0] and real.requires_grad == history[1]:
        return result
    _follow_history(real)
    return given if result is real and real.grad_fn is not None else result


class _Follow(torch.autograd.Function):  # type: ignore[misc]
    """Sends the gradient of a disguise to its tensor."""

    @staticmethod
    def forward(ctx: Any, disguise: DisguisedTensor, real: Any) -> DisguisedTensor:
        ctx.mark_dirty(disguise)
        return disguise

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[None, Any]:
        return None, gradient


def _follow_history(written: Any) -> None:
    """A custom autograd function sees only the disguises, so they must learn of a step made in place."""
    for reference in list(_alive):
        tensor = reference()
        if getattr(tensor, "_restride_lazy", None) is not None and _core.is_proxy(tensor):
            real = _core.read(tensor, "a write")
            if real.requires_grad and torch._C._is_alias_of(real, written):
                _Follow.apply(tensor, real)
