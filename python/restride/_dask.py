"""Fused functions on Dask arrays. The function is recorded once, on stand-ins that have no memory, and each
chunk of a result becomes one task: one pass over the parts of input chunks that it reads.
"""

from __future__ import annotations

import functools
import itertools
import math
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

from restride import _core

Extents = tuple[int, ...]

# A smaller share of a chunk is cut out by a task of its own, so that only that share travels and stays alive.
_SMALL_SHARE = 1 / 4
# A task that would hold more chunks of the largest size than this is a shuffle, which Dask does in stages.
_MAX_CHUNKS_HELD = 16
# A plan up to this size goes inside each task, which lets Dask fuse the task with the one before it.
_MAX_INLINE_BYTES = 16 << 10


class Part(NamedTuple):
    input: int
    chunk: Extents
    offsets: Extents
    sizes: Extents

    def of(self, chunk: Any) -> Any:
        window = (slice(first, first + size) for first, size in zip(self.offsets, self.sizes, strict=True))
        return np.asanyarray(chunk)[(*window, ...)]


class _LeaveToDask(Exception):
    pass


def call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls a fused function that has a Dask collection among its arguments."""
    try:
        return _fuse(function, (args, kwargs))
    except _LeaveToDask as refusal:
        reason = refusal.__cause__
    try:
        return function(*args, **kwargs)
    except TypeError:
        if isinstance(
            reason, ValueError | IndexError
        ):  # the mistake, not that restride's functions got Dask's
            raise reason from None
        raise


def _leaves(nest: Any) -> list[Any]:
    leaves = []

    def note(leaf: Any) -> Any:
        leaves.append(leaf)
        return leaf

    _core.map_leaves(note, nest)
    return leaves


def _replace(nest: Any, is_replaced: Callable[[Any], bool], replacements: Sequence[Any]) -> Any:
    remaining = iter(replacements)
    return _core.map_leaves(lambda leaf: next(remaining) if is_replaced(leaf) else leaf, nest)


def _is_collection(leaf: Any) -> bool:
    return hasattr(type(leaf), "__dask_graph__")


def _is_recorded(leaf: Any) -> bool:
    try:
        return _core.is_planned(leaf)
    except TypeError:  # no lazy value at all
        return False


def _is_plain(array: Any) -> bool:
    """Whether it has chunks of known sizes, and they are nothing but NumPy's elements."""
    return type(array) is da.Array and type(array._meta) is np.ndarray and not math.isnan(array.size)


def _fuse(function: Callable[..., Any], arguments: Any) -> Any:
    arrays = list(filter(_is_collection, _leaves(arguments)))
    if not all(map(_is_plain, arrays)):
        raise _LeaveToDask
    returned: Any = None

    def record(*values: Any) -> list[Any]:
        nonlocal returned
        args, kwargs = given = _replace(arguments, _is_collection, values)
        before = _leaves(given)
        returned = function(*args, **kwargs)
        changed_arguments = list(map(id, _leaves(given))) != list(map(id, before))
        if changed_arguments or any(map(_is_collection, _leaves(returned))):
            raise _LeaveToDask
        return list(filter(_is_recorded, _leaves(returned)))

    stand_ins = tuple(np.broadcast_to(np.empty((), array.dtype), array.shape) for array in arrays)
    try:
        plan = _core.make_plan(record, stand_ins, {})
    except Exception as error:  # a step that is no move, a method of Dask's own, or a mistake
        raise _LeaveToDask from error
    values = filter(_is_recorded, _leaves(returned))
    results = [_to_array(plan, index, value, arrays) for index, value in enumerate(values)]
    return _replace(returned, _is_recorded, results)


def _to_array(plan: _core.Plan[Any], index: int, value: Any, arrays: list[Any]) -> Any:
    if isinstance(value, _core.LazyInLayout):
        raise TypeError(f"fuse: a result has layout {value.layout}, but Dask's chunks are row-major")
    result = _core.ChunkedPlan(plan, index, [array.chunks for array in arrays])
    max_bytes = max(
        parse_bytes(dask.config.get("array.chunk-size")),
        *(2 * math.prod(array.chunksize) * array.itemsize for array in arrays),
    )
    chunks = tuple(map(tuple, result.suggest_chunks(max_bytes)))
    stored = pickle.dumps(result)
    token = dask.base.tokenize(stored, chunks, [array.name for array in arrays])
    name, plan_key = f"restride-{token}", f"restride-plan-{token}"
    is_inline = len(stored) <= _MAX_INLINE_BYTES
    tasks: dict[Any, Any] = {} if is_inline else {plan_key: result}

    starts = [[0, *itertools.accumulate(lengths)] for lengths in chunks]
    for place in itertools.product(*(range(len(lengths)) for lengths in chunks)):
        offsets, sizes = _pick(starts, place), _pick(chunks, place)
        keys, views, held = [], [], 0
        for part in map(Part._make, result.parts_read(offsets, sizes)):
            array = arrays[part.input]
            key = (array.name, *part.chunk)
            size, whole = math.prod(part.sizes), math.prod(_pick(array.chunks, part.chunk))
            is_cut = size < _SMALL_SHARE * whole
            if is_cut:
                cut_key = (f"restride-part-{token}", part.input, *part.chunk, *part.offsets, *part.sizes)
                tasks[cut_key] = (functools.partial(_cut, part), key)
            keys.append(cut_key if is_cut else key)
            views.append(None if is_cut else part)
            held += (size if is_cut else whole) * array.itemsize
        if held > _MAX_CHUNKS_HELD * max_bytes:
            raise _LeaveToDask
        move = functools.partial(_move, offsets, sizes, views)
        tasks[(name, *place)] = (move, result if is_inline else plan_key, *keys)

    graph = HighLevelGraph.from_collections(name, tasks, dependencies=arrays)
    return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), value.dtype))


def _pick(by_axis: Sequence[Sequence[int]], place: Extents) -> Extents:
    return tuple(values[i] for values, i in zip(by_axis, place, strict=True))


def _cut(part: Part, chunk: Any) -> Any:
    return part.of(chunk).copy(order="K")


def _move(
    offsets: Extents, sizes: Extents, views: list[Part | None], result: _core.ChunkedPlan, *chunks: Any
) -> Any:
    parts = [view.of(chunk) if view else chunk for view, chunk in zip(views, chunks, strict=True)]
    return result.run(offsets, sizes, parts)
