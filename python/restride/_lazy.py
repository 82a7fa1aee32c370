"""The classes of lazy values. Each has the whole interface of the array type that it stands for.

What can be recorded is inherited from the extension. All the rest is added here, and evaluates the value.
"""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from restride import _core, _fallback

Method = Callable[..., Any]

_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()
_COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]

# Special methods that only read, with the function that calls each.
_READERS: dict[str, Method] = {
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in (*_ARITHMETIC, *_COMPARISONS)},
    **{f"__{name}__": getattr(operator, name) for name in ("neg", "abs", "invert", "index", "contains")},
    **{f"__{convert.__name__}__": convert for convert in (bool, int, float, complex, divmod)},
    "__copy__": copy.copy,
    "__deepcopy__": copy.deepcopy,
}
# Special methods that may return the array itself or its memory, or change it.
_EXPOSERS = ("__pos__", "__dlpack__", "__reduce__", "__reduce_ex__", "__array_wrap__", "__delitem__")


def _reader(name: str, function: Method) -> Method:
    return lambda *operands: function(*_core.read(operands, name))


def _reflected(name: str, function: Method) -> Method:
    return lambda self, other: function(*_core.read((other, self), name))


def _in_place(name: str) -> Method:
    function = getattr(operator, name)

    def method(self: _core.Lazy, other: Any) -> Any:
        operand = _core.read(other, name)
        array = _core.update(self, name)
        result = function(array, operand)
        return self if result is array else result

    return method


def _method(name: str) -> Method:
    return lambda self, *args, **kwargs: _fallback.call_method(self, name, args, kwargs)


def _attribute(name: str) -> property:
    return property(lambda self: getattr(_core.expose(self, f"the attribute {name}"), name))


def _text(convert: Method) -> Method:
    def method(self: _core.Lazy, *args: Any) -> Any:
        if _core.is_planned(self):
            return f"<{self.dtype} {self.shape} in a plan>"
        return convert(_core.read(self, convert.__name__), *args)

    return method


def _set_attribute(self: _core.Lazy, name: str, value: Any) -> None:
    setattr(_core.expose(self, f"assignment to {name}"), name, _core.read(value, name))


def _iterate(self: _core.LazyArray) -> Iterator[Any]:
    return map(self.__getitem__, range(len(self)))


def _array_interface(self: _core.Lazy) -> Any:
    # It would lose the meaning of other types, for which NumPy must go on to __array__.
    if self.dtype.kind not in "biufc" or self.dtype.type.__module__ != "numpy":
        raise AttributeError("__array_interface__")
    return _core.expose(self, _fallback.CONVERSION).__array_interface__


def _interface_of(array_type: type, base: type) -> dict[str, Any]:
    members: dict[str, Any] = {name: _reader(name, function) for name, function in _READERS.items()}
    members |= {name: _method(name) for name in _EXPOSERS}
    for name in (*_ARITHMETIC, "divmod"):
        members[f"__r{name}__"] = _reflected(f"__r{name}__", _READERS[f"__{name}__"])
    members |= {f"__i{name}__": _in_place(f"__i{name}__") for name in _ARITHMETIC}
    members |= {
        "__array__": _fallback.to_ndarray,
        "__array_priority__": getattr(array_type, "__array_priority__", None),
        "__array_ufunc__": _fallback.call_ufunc if getattr(array_type, "__array_ufunc__", None) else None,
        "__array_interface__": property(_array_interface),
        "__array_namespace__": lambda self, **kwargs: _core.empty_like(self).__array_namespace__(**kwargs),
        "__dlpack_device__": lambda self: _core.empty_like(self).__dlpack_device__(),
        "device": property(lambda self: _core.empty_like(self).device),
        "__setitem__": _fallback.set_item,
        "__iter__": _iterate,
        "__setattr__": _set_attribute,
        "__repr__": _text(repr),
        "__str__": _text(str),
        "__format__": _text(format),
    }
    for name in dir(array_type):
        if not name.startswith("_") and name not in members and not hasattr(base, name):
            members[name] = _method(name) if callable(getattr(array_type, name, None)) else _attribute(name)
    return {name: member for name, member in members.items() if hasattr(array_type, name)}


def make_lazy_type(array_type: type, base: type[_core.Lazy], **extra: Any) -> type[_core.Lazy]:
    """A subclass of `base` whose instances behave as those of `array_type`, for `isinstance` too."""
    members = _interface_of(array_type, base)
    members |= {"__class__": property(lambda self: array_type), "__hash__": None, **extra}
    name = array_type.__name__
    return _core.derive_lazy_type(f"restride.Lazy{name[0].upper()}{name[1:]}", base, members)


def forward_instance_attribute(self: _core.Lazy, name: str) -> Any:
    """A `__getattr__`. It slows every method call, so it is only for arrays whose type does not list all."""
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(_core.expose(self, f"the attribute {name}"), name)


LazyNdarray = make_lazy_type(np.ndarray, _core.LazyNumPyArray)
LazyMemmap = make_lazy_type(np.memmap, _core.LazyNumPyArray, __getattr__=forward_instance_attribute)
LazyTensor = make_lazy_type(
    _core.Tensor, _core.LazyInLayout, __eq__=object.__eq__, __ne__=object.__ne__, __hash__=object.__hash__
)
