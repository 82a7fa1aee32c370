"""Runs a workload's NumPy calls on PyTorch tensors, each as the operation that a PyTorch user would write."""

import torch
from measure import listed
from workloads import Function

Widths = list[tuple[int, int]]


def innermost_first(widths: Widths) -> list[int]:
    return [width for pair in reversed(widths) for width in pair]


class TorchNamespace:
    def __init__(self) -> None:
        self.reshape, self.roll, self.broadcast_to = torch.reshape, torch.roll, torch.broadcast_to
        self.transpose, self.concatenate, self.tile = torch.permute, torch.cat, torch.tile
        self.split = torch.tensor_split

    def flip(self, x: torch.Tensor, axis: int) -> torch.Tensor:
        return torch.flip(x, (axis,))

    def repeat(self, x: torch.Tensor, count: int, axis: int) -> torch.Tensor:
        return torch.repeat_interleave(x, count, axis)

    def take(self, x: torch.Tensor, indices: list[int], axis: int) -> torch.Tensor:
        return torch.index_select(x, axis, torch.tensor(indices, device=x.device))

    def astype(self, x: torch.Tensor, dtype: str) -> torch.Tensor:
        return x.to(getattr(torch, dtype), memory_format=torch.contiguous_format)

    def pad(
        self, x: torch.Tensor, widths: Widths, mode: str = "constant", constant_values: float = 0
    ) -> torch.Tensor:
        if mode == "constant":
            return torch.nn.functional.pad(x, innermost_first(widths), value=constant_values)
        if mode == "symmetric":  # PyTorch has no such mode
            for axis, (before, after) in enumerate(widths):
                if before or after:
                    head, tail = x.narrow(axis, 0, before), x.narrow(axis, x.shape[axis] - after, after)
                    x = torch.cat([head.flip(axis), x, tail.flip(axis)], axis)
            return x
        # The other modes want exactly two unpadded axes in front.
        first = next(axis for axis, pair in enumerate(widths) if any(pair))
        name = {"edge": "replicate", "wrap": "circular"}.get(mode, mode)
        y = torch.nn.functional.pad(x.reshape(1, -1, *x.shape[first:]), innermost_first(widths[first:]), name)
        return y.reshape(*x.shape[:first], *y.shape[2:])


def to_torch(fn: Function) -> Function:
    xp = TorchNamespace()
    return lambda *inputs: [y.contiguous() for y in listed(fn(xp, *inputs))]
