"""Moves tensors at memory speed: any chain of slice, pad, concatenate and transpose runs as one pass."""

import contextlib as _contextlib

from restride._core import (
    Plan,
    Tensor,
    __version__,
    array_split,
    astype,
    broadcast_to,
    clear_plan_cache,
    concatenate,
    copy,
    depth_to_space,
    empty_pool,
    expand_dims,
    fill,
    flip,
    info,
    pack,
    pad,
    rearrange,
    reorder,
    repeat,
    reshape,
    roll,
    set_num_threads,
    set_pool_limit,
    slice,
    space_to_depth,
    split,
    squeeze,
    stack,
    take,
    tile,
    transpose,
)
from restride._fuse import fuse, plan
from restride._graph import Graph
from restride._ports import Output, Port, Scratch
from restride._runner import Runner
from restride._schedule import Schedule

with _contextlib.suppress(ImportError):  # threadpoolctl is optional
    from restride import _threadpoolctl  # noqa: F401

__all__ = [
    "Graph",
    "Output",
    "Plan",
    "Port",
    "Runner",
    "Schedule",
    "Scratch",
    "Tensor",
    "__version__",
    "array_split",
    "astype",
    "broadcast_to",
    "clear_plan_cache",
    "concatenate",
    "copy",
    "depth_to_space",
    "empty_pool",
    "expand_dims",
    "fill",
    "flip",
    "fuse",
    "info",
    "pack",
    "pad",
    "plan",
    "rearrange",
    "reorder",
    "repeat",
    "reshape",
    "roll",
    "set_num_threads",
    "set_pool_limit",
    "slice",
    "space_to_depth",
    "split",
    "squeeze",
    "stack",
    "take",
    "tile",
    "transpose",
]
