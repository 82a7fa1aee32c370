"""The functions of PyTorch that are recorded, each with the move that translates it to restride's operations.

A move gets the function and its arguments. If it raises anything, PyTorch makes the call itself. A call that
is on the tape skips its move, so that may depend on nothing but the arguments.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from restride import _core
from restride import _torch_copies as copies
from restride import _torch_views as views
from restride._torch_twins import require

Function = Callable[..., Any]

_MOVES_BY_NAME: dict[str, Function] = {
    "view reshape flatten unflatten ravel squeeze unsqueeze": views.reshape,
    "permute transpose t swapaxes swapdims movedim moveaxis": views.permute,
    "expand broadcast_to": views.expand,
    "view_as": views.like_other(views.reshape, torch.Tensor.view),
    "reshape_as": views.like_other(views.reshape, torch.Tensor.reshape),
    "expand_as": views.like_other(views.expand, torch.Tensor.expand),
    "__getitem__": views.index,
    "narrow": views.narrow,
    "select": views.select,
    "unbind": views.unbind,
    "split split_with_sizes chunk": views.split,
    "contiguous float double half bfloat16": copies.convert,
    "clone": copies.clone,
    "to type_as": copies.to,
    "cat concat concatenate": copies.cat,
    "stack": copies.stack,
    "flip": copies.flip,
    "roll": copies.roll,
    "repeat": copies.repeat,
    "tile": copies.tile,
    "repeat_interleave": copies.repeat_interleave,
    "pixel_shuffle": copies.exchange_depth(_core.depth_to_space),
    "pixel_unshuffle": copies.exchange_depth(_core.space_to_depth),
}


def _recorder(function: Function, move: Function) -> Function:
    return functools.partial(_core.record_move, function, move)


_record_pad = _recorder(torch.nn.functional.pad, copies.pad)


def _record_pad_unless_cast(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    # In the other modes, autocast pads in float32.
    require(kwargs["mode"] in ("constant", "circular") or not torch.is_autocast_enabled("cpu"))
    return _record_pad(args, kwargs)


_MOVES = {
    getattr(owner, name): move
    for names, move in _MOVES_BY_NAME.items()
    for name in names.split()
    for owner in (torch, torch.Tensor)
    if callable(getattr(owner, name, None))
} | {torch.Tensor.T.__get__: views.permute, torch.Tensor.mT.__get__: views.permute}

#: For each function, what records a call from its tuple and its dict of arguments.
RECORDERS = {function: _recorder(function, move) for function, move in _MOVES.items()}
RECORDERS[torch.nn.functional.pad] = _record_pad_unless_cast
