"""Each library's way to put a NumPy array on a GPU and to get it back.

For the emulator, host memory is relabelled as a GPU's, and only the calls that need a driver are replaced.
"""

import ctypes
import sys

import numpy as np
import pytest
import stand_in_cupy
from stand_in_cupy import relabel

import restride as rs
from restride import _core


class Library:
    is_mutable = True

    def close(self):
        pass

    def require(self, has_gpu):
        if not (has_gpu and rs.info()["cuda_built"]):
            pytest.skip("needs a GPU and the CUDA back end")


def _function_at(address, *argument_types):
    return ctypes.PYFUNCTYPE(ctypes.c_int, *argument_types)(ctypes.c_void_p.from_address(address).value)


class EmulatedTorch(Library):
    def __init__(self, monkeypatch):
        self.torch = torch = pytest.importorskip("torch")
        if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__") or torch.version.cuda is None:
            pytest.skip("needs a build of PyTorch 2.10 or later for CUDA, though no GPU")
        self.array_type, self.streams_asked = torch.Tensor, []
        empty_strided = torch.empty_strided

        def allocate(*args, device=None, **kwargs):
            if getattr(device, "type", None) != "cuda":
                return empty_strided(*args, device=device, **kwargs)
            return self.relabelled(empty_strided(*args, **kwargs), device.index)

        monkeypatch.setattr(torch, "empty_strided", allocate)
        monkeypatch.setattr(
            torch._C, "_cuda_getCurrentRawStream", lambda n: self.streams_asked.append(n) or 0
        )

    def relabelled(self, tensor, device):
        """The C exchange API is the one way in that does not start CUDA."""
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        api = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(
            self.torch.Tensor.__dlpack_c_exchange_api__, b"dlpack_exchange_api"
        )
        managed, result = ctypes.c_void_p(), ctypes.py_object()
        _function_at(api + 24, ctypes.py_object, ctypes.c_void_p)(tensor, ctypes.byref(managed))
        (ctypes.c_int32 * 2).from_address(managed.value + 40)[:] = (2, device)
        _function_at(api + 32, ctypes.c_void_p, ctypes.c_void_p)(managed, ctypes.byref(result))
        return result.value

    def put(self, x, device=0):
        return self.relabelled(self.torch.from_numpy(x.copy()), device)

    def get(self, y):
        assert y.is_cuda
        size = y.element_size()
        memory = (ctypes.c_char * (y.untyped_storage().nbytes() - y.storage_offset() * size)).from_address(
            y.data_ptr()
        )
        dtype = str(y.dtype).removeprefix("torch.")
        return np.ndarray(y.shape, dtype, memory, strides=[size * stride for stride in y.stride()]).copy()


class EmulatedCuPy(Library):
    array_type = stand_in_cupy.ndarray

    def __init__(self, monkeypatch):
        monkeypatch.setitem(sys.modules, "cupy", stand_in_cupy)

    def put(self, x, device=0):
        with stand_in_cupy.Device(device):
            return stand_in_cupy.ndarray(x.shape, x.dtype, x.copy(), None)

    def get(self, y):
        return y.host


class EmulatedJax(Library):
    """Every array of JAX claims to be on GPU 0, and `calls` lists what is asked of streams."""

    is_mutable = False
    STREAM = 4096  # that `from_dlpack` offers

    def __init__(self, monkeypatch):
        self.jax = jax = pytest.importorskip("jax")
        from restride import _jax_gpu

        self.array_type, self.calls, self.held = type(jax.numpy.ones(1)), [], _jax_gpu._holder.held
        export, order_streams, exported = self.array_type.__dlpack__, _core.order_streams, []

        def export_relabelled(array, *, stream=None, **options):
            self.calls.append(("export", stream))
            exported[:] = [array]
            capsule = export(array, **options)
            relabel(capsule, 0)
            return capsule

        def from_dlpack(source):
            source.__dlpack__(stream=self.STREAM)
            return exported.pop()

        monkeypatch.setattr(self.array_type, "__dlpack__", export_relabelled)
        monkeypatch.setattr(self.array_type, "__dlpack_device__", lambda array: (2, 0))
        monkeypatch.setattr(jax.dlpack, "from_dlpack", from_dlpack)
        monkeypatch.setattr(_jax_gpu, "_find_device", lambda number: jax.devices("cpu")[0])
        monkeypatch.setattr(
            _core, "order_streams", lambda *args: self.calls.append(args) or order_streams(*args)
        )

    def close(self):
        self.held.join()

    def put(self, x):
        return self.jax.device_put(x.copy(), self.jax.devices("cpu")[0])

    def get(self, y):
        return np.array(y)


class RealTorch(Library):
    def __init__(self, monkeypatch):
        self.torch = pytest.importorskip("torch")
        self.require(self.torch.cuda.is_available())
        self.array_type = self.torch.Tensor

    def put(self, x):
        return self.torch.from_numpy(x.copy()).cuda()

    def get(self, y):
        assert y.is_cuda
        return y.detach().cpu().numpy()


class RealCuPy(Library):
    def __init__(self, monkeypatch):
        self.cupy = pytest.importorskip("cupy", exc_type=ImportError)
        try:
            self.require(self.cupy.cuda.is_available())
        except self.cupy.cuda.runtime.CUDARuntimeError:
            self.require(False)
        self.array_type, self.put, self.get = self.cupy.ndarray, self.cupy.array, self.cupy.ndarray.get


class RealJax(Library):
    is_mutable = False

    def __init__(self, monkeypatch):
        self.jax = pytest.importorskip("jax")
        self.require(self.jax.default_backend() == "gpu")
        self.array_type, self.put = self.jax.Array, self.jax.device_put

    def get(self, y):
        assert y.device.platform == "gpu"
        return np.array(y)


EMULATED = {"emulated_torch": EmulatedTorch, "emulated_cupy": EmulatedCuPy, "emulated_jax": EmulatedJax}
REAL = {"real_torch": RealTorch, "real_cupy": RealCuPy, "real_jax": RealJax}
