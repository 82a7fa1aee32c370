"""CuPy's arrays. NumPy's functions dispatch on them, and so record; CuPy's own evaluate lazy values."""

from __future__ import annotations

from typing import Any

from restride import _core, _lazy
from restride._frameworks import Framework
from restride._gpu import NO_ORDERING, Gpu, Ints


class CuPy(Framework):
    def __init__(self, cupy: Any) -> None:
        lazy_type = _lazy.make_lazy_type(
            cupy.ndarray,
            _core.LazyArray,
            __getattr__=_lazy.forward_instance_attribute,
            # CuPy's kernels ask for the first, and `cupy.asarray` and other libraries for the second.
            __cupy_get_ndarray__=_expose,
            __cuda_array_interface__=property(lambda lazy: _expose(lazy).__cuda_array_interface__),
        )
        super().__init__(cupy.ndarray, lazy_type)
        self._cupy = cupy
        self.gpu = Gpu("CuPy", self._allocate, lambda device: cupy.cuda.get_current_stream(device).ptr)

    def to_capsule(self, array: Any, **options: Any) -> object:
        with array.device:
            return super().to_capsule(array, stream=NO_ORDERING)  # the work joins CuPy's own stream

    def _allocate(self, shape: Ints, strides: Ints, dtype: str, device: int) -> Any:
        with self._cupy.cuda.Device(device):
            array = self._cupy.empty(shape, dtype)
            byte_strides = tuple(stride * array.itemsize for stride in strides)
            if array.strides == byte_strides:
                return array
            return self._cupy.ndarray(shape, dtype, array.data, byte_strides)


def _expose(lazy: _core.Lazy) -> Any:
    return _core.expose(lazy, "a function of CuPy")
