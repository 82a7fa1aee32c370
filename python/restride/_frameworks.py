"""What the extension needs to know of each library of arrays. None is imported before its arrays turn up."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from restride import _core, _lazy
from restride._gpu import Gpu


class Exchange(NamedTuple):
    """DLPack's C exchange API, and quick tests of whether it sees all that matters. They may be too wary."""

    api: object
    #: Functions, each with the very object that it returns unless the library is in a mode that must know of
    #: the call, such as tracing. Like the rest, they run on every call and should be written in C.
    mode_tests: tuple[tuple[Callable[[], object], object], ...]
    #: The descriptor of the attribute.
    requires_grad: object
    is_grad_enabled: Callable[[], bool]
    is_negated: Callable[[Any], bool]
    #: Asked of complex arrays.
    is_conjugated: Callable[[Any], bool]
    note_writes: Callable[[tuple[Any, ...]], None]
    #: Types whose instances never change and are never freed.
    constant_types: tuple[type, ...]


class Framework:
    """Arrays of one type. This class serves any library that follows DLPack."""

    #: The type of a new array made from one of these.
    result_type: type
    #: The class of their lazy values, or None if a fused function is to get the arrays themselves.
    lazy_type: type[_core.Lazy] | None
    #: Wraps each lazy value before a fused function sees it.
    disguise: Callable[[_core.Lazy, _core._Geometry], object] | None = None
    #: Takes the lazy value out of a disguise that nothing refers to. Returns whether it is as good as new.
    vacate_disguise: Callable[[Any], bool] | None = None
    is_mutable = True
    #: Whether channels-last is a format that the framework's operations keep.
    has_channels_last = False
    #: A module with the functions of `_torch_autograd`, if the arrays carry gradients.
    autograd: object = None
    exchange: Exchange | None = None
    #: None if arrays on a GPU are refused.
    gpu: Gpu | None = None

    def __init__(self, result_type: type, lazy_type: type[_core.Lazy] | None) -> None:
        self.result_type = result_type
        self.lazy_type = lazy_type

    def is_plain(self, array: Any) -> bool:
        """Whether the array is nothing but its memory, so that a lazy value can stand for it."""
        return True

    def export(self, array: Any, for_writing: bool, subject: str) -> object:
        """A DLPack capsule on the array's memory. Errors start with `subject`."""
        if for_writing and not self.is_mutable:
            raise ValueError(f"{subject} is read-only")
        try:
            return self.to_capsule(array)
        except (BufferError, RuntimeError) as error:
            raise BufferError(f"{subject} cannot be exported through DLPack: {error}") from error

    def to_capsule(self, array: Any, **options: Any) -> object:
        try:
            return array.__dlpack__(max_version=(1, 1), **options)
        except TypeError:  # a producer from before DLPack 1.0
            return array.__dlpack__(**options)

    def from_dlpack(self, source: Any) -> Any:
        """An array of `result_type` on the memory of `source`."""
        return _find_from_dlpack(self.result_type)(source)

    def make_view(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Calls a function of NumPy's that makes views. None if these arrays cannot be such views."""
        try:
            views = function(*args, **kwargs)
            if isinstance(views, list | tuple):
                return [self._adopt(view) for view in views]
            return self._adopt(views)
        except (BufferError, RuntimeError, TypeError, ValueError):
            return None

    def _adopt(self, view: Any) -> Any:
        if not isinstance(view, np.ndarray):
            return view
        # PyTorch ignores the read-only flag, and aborts on negative strides.
        if not view.flags.writeable or any(stride < 0 for stride in view.strides):
            raise BufferError("not every framework has such views")
        return self.from_dlpack(view)


def _find_from_dlpack(array_type: type) -> Any:
    """The nearest `from_dlpack` in the package that defines the type, or None."""
    module = array_type.__module__
    while module:
        if found := getattr(sys.modules.get(module), "from_dlpack", None):
            return found
        module = module.rpartition(".")[0]
    return None


def framework_of(array_type: type) -> Framework | None:
    """Describes a type that has `__dlpack__`. None if its arrays mean more than their elements."""
    if issubclass(array_type, np.ndarray):
        lazy_type = {np.ndarray: _lazy.LazyNdarray, np.memmap: _lazy.LazyMemmap}.get(array_type)
        return Framework(np.ndarray, lazy_type) if lazy_type else None
    if (torch := sys.modules.get("torch")) and issubclass(array_type, torch.Tensor):
        from restride._torch import Torch

        return Torch() if array_type in (torch.Tensor, torch.nn.Parameter) else None
    if array_type.__module__.partition(".")[0] in ("jax", "jaxlib"):
        from restride._jax import Jax

        return None if issubclass(array_type, sys.modules["jax"].core.Tracer) else Jax(array_type)
    if (cupy := sys.modules.get("cupy")) and issubclass(array_type, cupy.ndarray):
        from restride._cupy import CuPy

        return CuPy(cupy) if array_type is cupy.ndarray else None
    if _find_from_dlpack(array_type) is None:
        return Framework(np.ndarray, None)
    forward = _lazy.forward_instance_attribute
    return Framework(array_type, _lazy.make_lazy_type(array_type, _core.LazyArray, __getattr__=forward))
