"""What a tracer finds when it looks for the code of restride's callables. Ordinary calls do not come here."""

from __future__ import annotations

import functools
import sys
import types
from typing import Any


def _is_compiling() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.compiler.is_dynamo_compiling())


def call_operation(operation: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_compiling():
        return operation(*args, **kwargs)
    from restride import _torch_compile

    return _torch_compile.call_operation(operation.__name__, args, kwargs)


def call_fused(fused: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_compiling():
        return fused(*args, **kwargs)
    from restride import _torch_compile

    return _torch_compile.inline_fused(fused, args, kwargs)


def bind_fused(fused: Any, instance: object, owner: type | None = None, /) -> Any:
    if instance is None:
        return fused
    # The tracer cannot make a bound method.
    return (
        functools.partial(call_fused, fused, instance)
        if _is_compiling()
        else types.MethodType(fused, instance)
    )
