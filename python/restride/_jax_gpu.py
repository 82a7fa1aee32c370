"""JAX shows no stream, so the work takes CUDA's default one, and DLPack orders it on both sides."""

from __future__ import annotations

import atexit
import contextlib
import queue
import threading
from typing import Any

import jax

from restride import _core
from restride._gpu import LEGACY_DEFAULT_STREAM, NO_ORDERING, Gpu, Ints

_DLPACK_CUDA = 2


def export_options(array: Any) -> dict[str, int]:
    """With no stream, JAX would make the host wait for the array."""
    return {"stream": LEGACY_DEFAULT_STREAM} if array.__dlpack_device__()[0] == _DLPACK_CUDA else {}


def _find_device(number: int) -> Any:
    return next(device for device in jax.local_devices(backend="cuda") if device.local_hardware_id == number)


def _allocate(shape: Ints, strides: Ints, dtype: str, device: int) -> Any:
    empty = getattr(jax.lax, "empty", jax.numpy.empty)  # the second writes zeros
    with jax.default_device(_find_device(device)), jax.ensure_compile_time_eval():
        return empty(shape, jax.dtypes.canonicalize_dtype(dtype))


class _BeingWritten:
    """An array for `from_dlpack`, whose stream must wait for the work on ours."""

    def __init__(self, device: int, array: Any) -> None:
        self._device, self._array = device, array

    def __dlpack_device__(self) -> Any:
        return self._array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> object:
        if stream is None:  # JAX has no stream to offer, and takes the array as finished
            _core.wait_for_stream(self._device, LEGACY_DEFAULT_STREAM)
        elif stream != NO_ORDERING:
            _core.order_streams(self._device, LEGACY_DEFAULT_STREAM, stream)
        return self._array.__dlpack__(stream=stream, **options)


class _Holder:
    """JAX reuses memory as soon as it is dropped, so a thread holds it until the stream has got that far."""

    def __init__(self) -> None:
        self.held: queue.Queue[tuple[int, object]] = queue.Queue()
        self._started = threading.Lock()

    def hold(self, device: int, owners: object) -> None:
        self.held.put((device, owners))
        if self._started.acquire(blocking=False):
            thread = threading.Thread(target=self._release_forever, name="restride-jax", daemon=True)
            thread.start()
            atexit.register(self._finish, thread)

    def _finish(self, thread: threading.Thread) -> None:
        """The thread must be out of CUDA, and the work off JAX's memory, before either shuts down."""
        if thread.is_alive():  # it is not in a forked child
            self.held.join()

    def _release_forever(self) -> None:
        while True:
            batch = [self.held.get()]
            batch += [self.held.get() for _ in range(self.held.qsize())]
            for device in {device for device, _ in batch}:
                # After a fault on the device nothing runs any more, and its next user hears of it.
                with contextlib.suppress(_core.DeviceError):
                    _core.wait_for_stream(device, LEGACY_DEFAULT_STREAM)
            while batch:
                batch.pop()
                self.held.task_done()


_holder = _Holder()

GPU = Gpu(
    "JAX",
    _allocate,
    lambda device: LEGACY_DEFAULT_STREAM,
    _holder.hold,
    lambda device, array: jax.dlpack.from_dlpack(_BeingWritten(device, array)),
)
