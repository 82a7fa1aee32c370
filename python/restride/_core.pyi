from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Literal, SupportsIndex, TypeAlias, TypedDict, TypeVar, final, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self, disjoint_base

# A NumPy array, a DLPack array or a Tensor. Results are of the kind of their inputs.
_Array: TypeAlias = Any
_Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | NDArray[np.integer[Any]]
_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_Outs: TypeAlias = Sequence[_Array | None] | None
_Result_co = TypeVar("_Result_co", covariant=True)
_Result = TypeVar("_Result")

__version__: str

def copy(
    a: _Array, order: Literal["K", "C"] = "K", subok: bool = False, *, out: _Array | None = None
) -> _Array: ...
def slice(
    x: _Array, offsets: _Ints, sizes: _Ints, steps: _Ints | None = None, *, out: _Array | None = None
) -> _Array: ...
def pad(
    array: _Array,
    pad_width: _Ints | Sequence[_Ints] | Mapping[int, int | tuple[int, int]],
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: object = 0,
    reflect_type: Literal["even"] = "even",
    out: _Array | None = None,
) -> _Array: ...
def split(
    ary: _Array,
    indices_or_sections: _Ints | None = None,
    axis: SupportsIndex = 0,
    *,
    sizes: _Ints | None = None,
    out: _Outs = None,
) -> list[_Array]: ...
def array_split(
    ary: _Array, indices_or_sections: _Ints, axis: SupportsIndex = 0, *, out: _Outs = None
) -> list[_Array]: ...
def concatenate(
    arrays: Sequence[_Array] | NDArray[Any],
    /,
    axis: SupportsIndex | None = 0,
    out: _Array | None = None,
    *,
    dtype: object = None,
    casting: _Casting = "same_kind",
) -> _Array: ...
def stack(
    arrays: Sequence[_Array] | NDArray[Any],
    axis: SupportsIndex = 0,
    out: _Array | None = None,
    *,
    dtype: object = None,
    casting: _Casting = "same_kind",
) -> _Array: ...
def transpose(a: _Array, axes: _Ints | None = None, *, out: _Array | None = None) -> _Array: ...
def reshape(
    a: _Array,
    /,
    shape: _Ints,
    order: Literal["C", "F"] = "C",
    *,
    copy: Literal[True] | None = None,
    out: _Array | None = None,
) -> _Array: ...
def squeeze(a: _Array, axis: _Ints | None = None, *, out: _Array | None = None) -> _Array: ...
def expand_dims(a: _Array, axis: _Ints, *, out: _Array | None = None) -> _Array: ...
def broadcast_to(
    array: _Array,
    shape: _Ints,
    subok: bool = False,
    *,
    axis: SupportsIndex | None = None,
    out: _Array | None = None,
) -> _Array: ...
def tile(A: _Array, reps: _Ints, *, out: _Array | None = None) -> _Array: ...
def repeat(
    a: _Array, repeats: _Ints, axis: SupportsIndex | None = None, *, out: _Array | None = None
) -> _Array: ...
def roll(a: _Array, shift: _Ints, axis: _Ints | None = None, *, out: _Array | None = None) -> _Array: ...
def flip(m: _Array, axis: _Ints | None = None, *, out: _Array | None = None) -> _Array: ...
def take(
    a: _Array,
    indices: ArrayLike,
    axis: SupportsIndex | None = None,
    out: _Array | None = None,
    mode: Literal["raise", "wrap", "clip"] = "raise",
) -> _Array: ...
def astype(
    x: _Array,
    dtype: object,
    /,
    *,
    copy: bool = True,
    device: Literal["cpu"] | None = None,
    out: _Array | None = None,
) -> _Array: ...
def reorder(x: _Array, layout: str, *, out: _Array | None = None) -> _Array: ...
def fill(out: _Array, values: object, axis: SupportsIndex | None = None) -> _Array: ...
def depth_to_space(
    x: _Array, block: SupportsIndex, mode: Literal["DCR", "CRD"] = "DCR", *, out: _Array | None = None
) -> _Array: ...
def space_to_depth(
    x: _Array, block: SupportsIndex, mode: Literal["DCR", "CRD"] = "DCR", *, out: _Array | None = None
) -> _Array: ...

@final
class Tensor:
    def __init__(self, data: _Array, layout: str, shape: _Ints | None = None) -> None: ...
    @property
    def data(self) -> _Array: ...
    @property
    def layout(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> Any: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]: ...

@final
class Fused(Generic[_Result_co]):
    __wrapped__: Callable[..., _Result_co]
    def __call__(self, *args: Any, **kwargs: Any) -> _Result_co: ...
    @overload
    def __get__(self, instance: None, owner: type | None = None, /) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None, /) -> Callable[..., _Result_co]: ...

@final
class Plan(Generic[_Result_co]):
    def __call__(self, *args: Any, **kwargs: Any) -> _Result_co: ...
    def explain(self) -> str: ...
    @property
    def passes(self) -> int: ...

class _Info(TypedDict):
    version: str
    simd: str
    available_simd: list[str]
    threads: int
    cuda_built: bool
    pool_bytes: int
    pool_limit: int
    cached_plans: int
    plan_cache_hits: int
    plan_cache_misses: int

def info() -> _Info: ...
def set_num_threads(count: SupportsIndex) -> None: ...
def set_pool_limit(nbytes: SupportsIndex) -> None: ...
def empty_pool() -> None: ...
def clear_plan_cache() -> None: ...

# The rest is for the package's own modules.

@disjoint_base
class Lazy:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> Any: ...

class LazyInLayout(Lazy):
    @property
    def layout(self) -> str: ...

class LazyArray(Lazy):
    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any, /) -> Any: ...
    def __getitem__(self, key: Any, /) -> Any: ...
    def __len__(self) -> int: ...

class LazyNumPyArray(LazyArray): ...

def make_fused(function: Callable[..., _Result], has_own_out: bool) -> Fused[_Result]: ...
def make_plan(
    function: Callable[..., _Result], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Plan[_Result]: ...
def read(nest: Any, purpose: str) -> Any: ...
def write(nest: Any, purpose: str) -> Any: ...
def expose(nest: Any, purpose: str) -> Any: ...
def is_proxy(lazy: object) -> bool: ...
def is_planned(lazy: object) -> bool: ...
def empty_like(lazy: object) -> Any: ...
