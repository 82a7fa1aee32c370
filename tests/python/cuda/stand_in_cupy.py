"""The little of CuPy that restride uses, on host memory that claims to be a GPU's."""

import ctypes
from types import SimpleNamespace

import numpy as np

#: What restride has asked for, in order.
calls = []
_current = [0]


def relabel(capsule, device):
    """Makes a DLPack capsule say that its memory is on a GPU. Returns the address of its structure."""
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    is_versioned = "versioned" in repr(capsule)
    name = b"dltensor_versioned" if is_versioned else b"dltensor"
    address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
    (ctypes.c_int32 * 2).from_address(address + (40 if is_versioned else 8))[:] = (2, device)
    return address


class Device:
    def __init__(self, number):
        self.id = number

    def __enter__(self):
        _current.append(self.id)

    def __exit__(self, *exception):
        _current.pop()


class ndarray:
    def __init__(self, shape, dtype, memptr, strides):
        self.data, self.device = memptr, Device(_current[-1])
        self.host = np.ndarray(shape, dtype, memptr, strides=strides)

    shape = property(lambda self: self.host.shape)
    strides = property(lambda self: self.host.strides)
    dtype = property(lambda self: self.host.dtype)
    itemsize = property(lambda self: self.host.itemsize)

    def __dlpack__(self, *, stream=None, max_version=None):
        assert (stream, _current[-1]) == (-1, self.device.id)
        capsule = self.host.__dlpack__(max_version=max_version)
        relabel(capsule, self.device.id)
        return capsule


def empty(shape, dtype):
    calls.append(("empty", _current[-1]))
    memory = np.full(shape, 99, dtype)
    return ndarray(shape, dtype, memory, memory.strides)


def _get_current_stream(device):
    calls.append(("stream", device))
    return SimpleNamespace(ptr=0)


cuda = SimpleNamespace(Device=Device, get_current_stream=_get_current_stream)
