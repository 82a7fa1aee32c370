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


class Tampered(Foreign):
    """Exports a vector, with another stride or rank written into its `DLTensor`."""

    def __init__(self, array, stride=None, rank=1):
        super().__init__(array)
        self.stride, self.rank = stride, rank

    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 16).value = self.rank
        if self.stride:
            ctypes.c_int64.from_address(ctypes.c_void_p.from_address(tensor + 32).value).value = self.stride
        return capsule


class Copying(Foreign):
    def __dlpack__(self, **kwargs):
        return self.array.__dlpack__(copy=True, **kwargs)


class WithoutCapsule(Foreign):
    def __dlpack__(self, **kwargs):
        return None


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
    assert_same(rs.copy(Tampered(x, (2**64 - 8) // 4)).array, x)
    with pytest.raises(ValueError, match="has a stride that overflows"):
        rs.copy(Tampered(x, 2**62))


def test_a_faulty_export_is_an_error():
    with pytest.raises(ValueError, match=r"^copy: a has no shape of 0 to 64 axes; its rank is -1"):
        rs.copy(Tampered(numbered(3), rank=-1))
    with pytest.raises(TypeError, match=r"^copy: the __dlpack__ of a gave None"):
        rs.copy(WithoutCapsule(numbered(3)))
    with pytest.raises(ValueError, match=r"^fill: out cannot be written, as its library exports a copy"):
        rs.fill(Copying(numbered(3)), 0)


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


def test_a_library_that_overrides_numpy_gets_the_call():
    class Overriding(Foreign):
        def __array_function__(self, function, types, args, kwargs):
            return function.__name__

    other = Overriding(numbered(3))
    assert rs.fuse(lambda x: np.concatenate([x, other]))(numbered(3)) == "concatenate"
    assert rs.fuse(lambda x, y: np.stack([x, y]))(numbered(3), other) == "stack"
