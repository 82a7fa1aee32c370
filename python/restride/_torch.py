"""PyTorch's tensors, on their way into and out of the extension."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch._C._dynamo import eval_frame
from torch.autograd import forward_ad

from restride import _core, _lazy, _torch_autograd
from restride._frameworks import Exchange, Framework
from restride._gpu import Gpu, Ints
from restride._torch_disguise import device_numbered, disguise, vacate

Function = TypeVar("Function", bound=Callable[..., Any])

_is_jit_tracing = getattr(torch._C, "_is_tracing", bool)
_frame_compiler = getattr(eval_frame, "get_eval_frame_callback", lambda: None)
_LAZY_TYPE = _lazy.make_lazy_type(torch.Tensor, _core.LazyArray)


def _never_compiled(function: Function) -> Function:
    """Around a graph break, torch.compile would take on any function that the extension calls."""
    if hasattr(eval_frame, "set_code_exec_strategy"):
        skip, default = eval_frame._FrameAction.SKIP, eval_frame._FrameAction.DEFAULT
        eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, default))
    return function


@_never_compiled
def _is_traced() -> bool:
    """Whether `torch.jit.trace` or `make_fx` is at work. They would take our result for a constant."""
    return _is_jit_tracing() or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None


@_never_compiled
def _has_tangent(tensor: Any) -> bool:
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None


@_never_compiled
def _allocate(shape: Ints, strides: Ints, dtype: str, device: int) -> Any:
    return torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device=device_numbered(device))


@_never_compiled
def _current_stream(device: int) -> Any:
    return torch._C._cuda_getCurrentRawStream(device)  # `torch.cuda.current_stream` takes microseconds


class Torch(Framework):
    gpu = Gpu("PyTorch", _allocate, _current_stream)
    has_channels_last = True
    autograd = _torch_autograd
    exchange = Exchange(
        api=getattr(torch.Tensor, "__dlpack_c_exchange_api__", None),
        mode_tests=(
            (functools.partial(vars(forward_ad).get, "_current_level"), -1),
            (_is_jit_tracing, False),
            (torch._C._len_torch_dispatch_stack, 0),
            (_frame_compiler, None),
        ),
        requires_grad=torch.Tensor.requires_grad,
        is_grad_enabled=torch.is_grad_enabled,
        is_negated=torch.Tensor.is_neg,
        is_conjugated=torch.Tensor.is_conj,
        note_writes=torch._C._increment_version,
        constant_types=(torch.dtype, torch.memory_format),
    )

    def __init__(self) -> None:
        super().__init__(torch.Tensor, _LAZY_TYPE)
        self.disguise = disguise
        self.vacate_disguise = vacate

    @_never_compiled
    def is_plain(self, array: Any) -> bool:
        # After a graph break the compiler goes on with the function, and it needs real tensors.
        is_compiling = _frame_compiler() is not None
        return not (is_compiling or array.is_neg() or array.is_conj() or _has_tangent(array))

    @_never_compiled
    def export(self, array: Any, for_writing: bool, subject: str) -> object:
        if _is_traced():
            raise RuntimeError(
                f"{subject} is being traced, and the trace would miss this call; use torch.compile"
            )
        if _has_tangent(array):
            raise RuntimeError(f"{subject} has a forward-mode gradient, which restride cannot carry")
        if array.requires_grad:
            array = array.detach()
        # These bits are not in the memory, and DLPack drops the first without a word.
        if array.is_neg() or array.is_conj():
            if for_writing:
                raise ValueError(f"{subject} is a lazily negated or conjugated view, which cannot be written")
            array = array.resolve_neg().resolve_conj()
        if for_writing and not array.is_inference():
            torch.autograd.graph.increment_version(array)  # a backward pass that saved it must notice
        if (
            not for_writing and array._is_zerotensor()
        ):  # a gradient that autograd knows to be zero has no memory
            array = array.clone()
        return super().export(array, for_writing, subject)

    @_never_compiled
    def to_capsule(self, array: Any, **options: Any) -> object:
        # `__dlpack__` refuses any GPU but the current one, and one stream needs no ordering.
        return torch.utils.dlpack.to_dlpack(array) if array.is_cuda else super().to_capsule(array)

    def from_dlpack(self, source: Any) -> Any:
        return torch.from_dlpack(source)
