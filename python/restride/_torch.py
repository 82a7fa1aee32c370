"""PyTorch's tensors. NumPy's functions and basic indexing are recorded; PyTorch's own evaluate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import forward_ad

from restride import _core, _fallback, _lazy
from restride._frameworks import Framework

_LAZY_TYPE = _lazy.make_lazy_type(torch.Tensor, _core.LazyArray)

# What a tensor without elements can answer.
_METADATA = frozenset(
    [
        getattr(torch.Tensor, name).__get__
        for name in ["shape", "ndim", "dtype", "device", "layout", "is_cuda", "requires_grad"]
    ]
    + [
        getattr(torch.Tensor, name)
        for name in ["size", "dim", "numel", "element_size", "is_floating_point", "__len__"]
    ]
)


def _call_evaluated(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    args, kwargs = _core.expose((args, kwargs or {}), f"PyTorch's {getattr(function, '__name__', function)}")
    return function(*args, **kwargs)


class DisguisedTensor(torch.Tensor):  # type: ignore[misc]
    """A lazy value as a real tensor without storage.

    PyTorch's C++ trusts `isinstance`, so an object that only claimed to be a tensor would crash it.
    """

    __slots__ = ("_restride_lazy",)
    _restride_lazy: _core.LazyArray

    @staticmethod
    def of(lazy: _core.Lazy) -> Any:
        tensor = torch.Tensor._make_wrapper_subclass(
            DisguisedTensor, lazy.shape, dtype=lazy.dtype, device="cpu"
        )
        torch._C._set_throw_on_mutable_data_ptr(tensor)  # for C++ that goes straight for the memory
        tensor._restride_lazy = lazy
        return tensor

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function in _METADATA and not _core.is_proxy(args[0]):
            with torch._C.DisableTorchFunctionSubclass():
                return function(*args, **(kwargs or {}))
        return _call_evaluated(function, args, kwargs)

    @classmethod
    def __torch_dispatch__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return _call_evaluated(function, args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self._restride_lazy.__array_function__(function, types, args, kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return _fallback.to_ndarray(self._restride_lazy, dtype, copy)

    def __getitem__(self, key: Any) -> Any:
        return self._restride_lazy[key]

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return repr(self._restride_lazy)


def _is_differentiated(tensor: Any) -> bool:
    return bool(tensor.requires_grad and torch.is_grad_enabled()) or _has_tangent(tensor)


def _has_tangent(tensor: Any) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


class Torch(Framework):
    def __init__(self) -> None:
        super().__init__(torch.Tensor, _LAZY_TYPE)
        self.disguise = DisguisedTensor.of

    def is_plain(self, array: Any) -> bool:
        return not (array.requires_grad or array.is_neg() or array.is_conj() or _has_tangent(array))

    def export(self, array: Any, for_writing: bool, subject: str) -> object:
        if _is_differentiated(array):
            raise RuntimeError(f"{subject} requires a gradient, which would be lost; pass tensor.detach()")
        if array.requires_grad:
            array = array.detach()
        # These two bits are not in the memory, and DLPack drops the first without a word.
        if array.is_neg() or array.is_conj():
            if for_writing:
                raise ValueError(f"{subject} is a lazily negated or conjugated view, which cannot be written")
            array = array.resolve_neg().resolve_conj()
        if for_writing and not array.is_inference():
            torch.autograd.graph.increment_version(array)  # a backward pass that saved it must notice
        return super().export(array, for_writing, subject)

    def from_dlpack(self, source: Any) -> Any:
        return torch.from_dlpack(source)
