"""The functions of PyTorch that are recorded, each with the move that translates it to restride's operations.

A move gets the function and its arguments. If it raises anything, PyTorch makes the call itself.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from restride import _core
from restride import _torch_copies as copies
from restride import _torch_views as views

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

MOVES: dict[Function, Function] = {
    getattr(owner, name): move
    for names, move in _MOVES_BY_NAME.items()
    for name in names.split()
    for owner in (torch, torch.Tensor)
    if callable(getattr(owner, name, None))
} | {
    torch.Tensor.T.__get__: views.permute,
    torch.Tensor.mT.__get__: views.permute,
    torch.nn.functional.pad: copies.pad,
}
