"""PyTorch's autograd, as the extension uses it. A chain is one step in the graph, however long it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch

from restride import _core

is_enabled = torch.is_grad_enabled


class Move(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, chain: _core.Chain, results: list[Any], *sources: Any) -> tuple[Any, ...]:
        ctx.chain = chain
        ctx.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        return None, None, *ctx.chain.pull_back(gradients)


def tracks(tensor: Any) -> bool:
    return bool(tensor.requires_grad and is_enabled())


def attach(chain: _core.Chain, results: list[Any], sources: list[Any]) -> None:
    """Gives `results`, which have been computed already, their place in the graph."""
    if is_enabled():
        Move.apply(chain, results, *sources)
    else:  # the chain was recorded while it was
        run_in_mode(True, lambda: attach(chain, results, sources))


def run_in_mode(enabled: bool, body: Callable[[], None]) -> None:
    with (
        torch.inference_mode(torch.is_inference_mode_enabled() and not enabled),
        torch.set_grad_enabled(enabled),
    ):
        body()


def sum(tensor: Any, axis: int) -> Any:
    return tensor.sum(axis, dtype=tensor.dtype)  # autocast leaves a given type alone


def add(shape: Sequence[int], patches: list[tuple[Any, Sequence[int], Sequence[int]]]) -> Any:
    """Adds up tensors that lie at offsets and steps in zeros of `shape`. They are ours to overwrite."""
    whole = next((patch for patch in patches if patch[0].shape == shape), None)
    total = whole[0] if whole else patches[0][0].new_zeros(shape)
    for patch in patches:
        if patch is whole:
            continue
        tensor, offsets, steps = patch
        window = zip(offsets, steps, tensor.shape, strict=True)
        total[tuple(slice(first, first + step * count, step) for first, step, count in window)].add_(tensor)
    return total
