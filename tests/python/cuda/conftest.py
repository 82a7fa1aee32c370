import pytest
from gpu_libraries import EMULATED, REAL

import restride as rs


def open_library(name, monkeypatch):
    rs.clear_plan_cache()  # a plan keeps the driver that it was made with
    if name in EMULATED:
        monkeypatch.setenv("RESTRIDE_CUDA_EMULATE", "1")
    library = {**EMULATED, **REAL}[name](monkeypatch)
    yield library
    library.close()
    rs.clear_plan_cache()


@pytest.fixture(params=[*EMULATED, *REAL])
def library(request, monkeypatch):
    """Each library twice: in the emulator, and on a GPU if there is one."""
    yield from open_library(request.param, monkeypatch)


def one_library(name):
    @pytest.fixture(name=name)
    def fixture(monkeypatch):
        yield from open_library(name, monkeypatch)

    return fixture


emulated_torch, emulated_cupy, emulated_jax = map(one_library, EMULATED)
real_torch, real_cupy, real_jax = map(one_library, REAL)
