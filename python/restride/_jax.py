"""JAX's arrays. Its own functions evaluate lazy values."""

from __future__ import annotations

import math
from typing import Any

import jax

from restride import _core, _jax_gpu, _lazy
from restride._frameworks import Framework


def _evaluate(lazy: _core.Lazy) -> Any:
    return _core.read(lazy, "a function of JAX")


class Jax(Framework):
    is_mutable = False
    gpu = _jax_gpu.GPU

    def __init__(self, array_type: type) -> None:
        lazy_type = _lazy.make_lazy_type(
            array_type,
            _core.LazyArray,
            size=property(lambda self: math.prod(self.shape)),
            __jax_array__=_evaluate,
        )
        # Compiled functions take no objects but arrays, and the trees that hold them.
        jax.tree_util.register_pytree_node(
            lazy_type, lambda lazy: ([_evaluate(lazy)], None), lambda _, leaves: leaves[0]
        )
        super().__init__(array_type, lazy_type)

    def is_plain(self, array: Any) -> bool:
        return not array.weak_type  # it changes how arithmetic promotes

    def to_capsule(self, array: Any, **options: Any) -> object:
        return super().to_capsule(array, **_jax_gpu.export_options(array))

    def from_dlpack(self, source: Any) -> Any:
        return jax.dlpack.from_dlpack(source)
