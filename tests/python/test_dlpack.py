"""Arrays of any library that follows DLPack. This module plays one."""

import ctypes
import gc
import sys

import numpy as np
import pytest
from checks import assert_same, numbered

import restride as rs


class Foreign:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **kwargs):
        return self.array.__dlpack__(**kwargs)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __getitem__(self, key):
        return Foreign(self.array[key])

    def total(self):
        return int(self.array.sum())


class Unversioned(Foreign):
    def __dlpack__(self):
        return self.array.__dlpack__()


class ExportOnly(Foreign):
    __module__ = "a_library_without_from_dlpack"


class Restrided(Foreign):
    """Exports a vector with a stride of its own choice."""

    def __init__(self, array, stride):
        super().__init__(array)
        self.stride = stride

    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        strides = ctypes.c_void_p.from_address(tensor + 32).value
        ctypes.c_int64.from_address(strides).value = self.stride
        return capsule


def from_dlpack(source):
    return Foreign(np.from_dlpack(source))


@pytest.mark.parametrize("wrap", [Foreign, Unversioned])
def test_results_come_from_the_library_of_the_input(wrap):
    x = numbered(4, 6)[::-1, ::2]
    for flip in rs.flip, rs.fuse(np.flip), rs.plan(np.flip, wrap(x)):
        result = flip(wrap(x))
        assert type(result) is Foreign
        assert_same(result.array, np.flip(x))
        assert result.array.ctypes.data % 64 == 0


def test_a_negative_stride_may_come_unsigned_as_from_cupy():
    x = numbered(6)[::-2]
    assert_same(rs.copy(Restrided(x, (2**64 - 8) // 4)).array, x)
    with pytest.raises(ValueError, match="has a stride that overflows"):
        rs.copy(Restrided(x, 2**62))


def test_without_from_dlpack_results_are_numpys():
    assert_same(rs.flip(ExportOnly(numbered(3))), numbered(3)[::-1])
    assert rs.fuse(lambda x: type(x))(ExportOnly(numbered(3))) is ExportOnly


def test_methods_go_on_in_the_library():
    function = rs.fuse(lambda x: (isinstance(x, Foreign), np.tile(x, 2)[1:].total(), x[1:].array.tolist()))
    assert function(Foreign(numbered(3))) == (True, 11, [2, 3])


def test_out():
    memory = np.zeros(6, np.int32)
    rs.flip(numbered(3), out=Foreign(memory[::2]))
    assert memory.tolist() == [3, 0, 2, 0, 1, 0]


def test_a_read_only_array_is_an_input_but_no_out():
    x = numbered(3)
    x.flags.writeable = False
    assert rs.flip(Foreign(x)).array.tolist() == [3, 2, 1]
    with pytest.raises(ValueError, match=r"^fill: out is read-only"):
        rs.fill(Foreign(x), 0)


def test_exports_are_released_and_results_own_their_memory():
    x = numbered(1000)
    references = sys.getrefcount(x)
    result = rs.fuse(np.flip)(Foreign(x)).array
    gc.collect()
    rs.copy(np.zeros(1000, np.int32))
    assert sys.getrefcount(x) == references
    assert_same(result, x[::-1])
